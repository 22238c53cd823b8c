#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <vector>

#include "fft/problem.hpp"

// The constants that hooks refer to.
namespace undula::fft {

using Constants = std::vector<std::complex<double>>;

// The spectra include the scale of the backward transform that follows them. A table is computed
// once for as long as anyone holds it.
std::shared_ptr<const Constants> table_values(const Table& table);

// Holds the tables of a problem's hooks, so that its passes need not each compute them.
void hold_tables(const Problem& problem, std::vector<std::shared_ptr<const Constants>>& held);

// Entry i is the value of the permutation where its source is i. Empty if there is none.
std::vector<int64_t> permutation_values(const std::optional<Permutation>& permutation);

// Gives a factor's value anywhere, whatever the port does to positions on the way.
class FactorValues {
 public:
  using Coordinates = std::span<const int64_t>;

  // `by_part` is for weights: the value then holds the real part's and the imaginary part's.
  FactorValues(const Lookup& lookup, const std::optional<Permutation>& permutation,
               bool by_part = false);
  FactorValues(const Twiddle& twiddle, const std::optional<Permutation>& permutation);

  bool varies_along(size_t dimension) const;
  // Zero past the end of a table, where only padding lies.
  std::complex<double> operator()(Coordinates at) const { return value_(at, permuted(at)); }

 private:
  int64_t permuted(Coordinates at) const;

  std::vector<Index> indices_;
  std::optional<Permutation> permutation_;
  std::vector<int64_t> permuted_;
  std::function<std::complex<double>(Coordinates, int64_t)> value_;
};

// Steps through all coordinates below `sizes`, the first of `order` fastest. Returns false when
// they have come round to zero again.
bool advance(std::span<int64_t> coordinates, std::span<const size_t> order,
             std::span<const int64_t> sizes);

// Interleaved, and rounded to a precision.
std::vector<std::byte> to_bytes(const Constants& values, Precision precision);

}  // namespace undula::fft

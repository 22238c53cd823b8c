#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace undula {

using LongComplex = std::complex<long double>;

// exp(-2 pi i k / n) for any k. Multiples of a quarter turn are exact.
LongComplex unit_root(std::int64_t k, std::int64_t n);

// Many n-th roots for the price of 2 sqrt(n) sines: each is the product of a coarse and a fine
// root, which long double keeps well inside the rounding of a double.
class UnitRoots {
 public:
  explicit UnitRoots(std::int64_t n);

  // exp(-2 pi i k / n) for 0 <= k < n.
  LongComplex precisely(std::int64_t k) const {
    const LongComplex a = coarse_[k >> shift_];
    const LongComplex b = fine_[k & ((std::int64_t{1} << shift_) - 1)];
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
  std::complex<double> operator()(std::int64_t k) const {
    return std::complex<double>(precisely(k));
  }

 private:
  int shift_;
  std::vector<LongComplex> coarse_, fine_;
};

}  // namespace undula

#pragma once

#include "fft/cpu/mover.hpp"
#include "fft/tables.hpp"

namespace undula::fft::cpu {

// Multiplies a tile by a port's factors, from tables that are laid out as it will read them.
template <class T>
class Multiplier {
 public:
  Multiplier(const Problem& problem, const Shape& shape, const Port& port,
             const std::vector<int64_t>& held);

  // `spare` is another tile, for an operand.
  void after_load(const Visit& visit, T* tile, T* spare) const {
    if (is_empty_) return;
    multiply_parts(visit, tile, spare);
    drop_imaginary_parts(visit, tile);
    multiply_by(point_tables_, visit, tile);
  }
  void before_store(const Visit& visit, T* tile, T* spare) const {
    if (is_empty_) return;
    multiply_by(point_tables_, visit, tile);
    multiply_parts(visit, tile, spare);
  }

  // Where there is just one table, what it has for a tile, and how that moves along a dimension.
  const T* factors(const Visit& visit) const { return at(point_tables_.front(), visit); }
  int64_t factor_step(size_t dimension) const { return point_tables_.front().steps[dimension]; }

 private:
  using Kernel = TileKernels<T>::Multiply;
  using Values = std::function<std::complex<double>(std::span<const int64_t>)>;
  struct Tabulated {
    Buffer values;
    std::vector<int64_t> steps;
    int64_t row_step;
    Kernel multiply;
  };

  // `varies` has an entry for each dimension, and one more, which is false.
  Tabulated tabulate(const Problem& problem, const Shape& shape, const std::vector<bool>& varies,
                     Kernel kernel, const Values& value);
  static const T* at(const Tabulated& table, const Visit& visit);
  void multiply_by(const std::vector<Tabulated>& tables, const Visit& visit, T* tile) const;
  void multiply_parts(const Visit& visit, T* tile, T* spare) const;
  void drop_imaginary_parts(const Visit& visit, T* tile) const;

  TileKernels<T> kernels_ = tile_kernels<T>();
  std::vector<int64_t> held_;
  double scale_;  // Until a table has taken it in.
  bool is_empty_;
  std::vector<Tabulated> part_tables_, point_tables_;
  std::vector<TileIndex> real_at_;
  std::optional<Mover<T>> operand_;
  std::optional<TileIndex> shared_operand_;  // In its place, if all lanes have the same factors.
  Slot slot_{};
  Kernel operand_kernel_{};
};

}  // namespace undula::fft::cpu

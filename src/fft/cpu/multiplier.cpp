#include "fft/cpu/multiplier.hpp"

#include <numeric>
#include <utility>

#include "runtime/cpu/host_driver.hpp"

namespace undula::fft::cpu {

template <class T>
Multiplier<T>::Multiplier(const Problem& problem, const Shape& shape, const Port& port,
                          const std::vector<int64_t>& held)
    : held_(held),
      scale_(port.factors.scale),
      is_empty_(port.factors.only_scales() && scale_ == 1) {
  const Factors& factors = port.factors;
  const size_t rank = problem.rank();
  const auto dimensions_of = [&](const FactorValues& values) {
    std::vector<bool> varies(rank + 1);
    for (size_t d = 0; d < rank; ++d) varies[d] = values.varies_along(d);
    return varies;
  };
  const auto add = [&](const std::vector<bool>& varies, bool by_lane, const Values& values) {
    point_tables_.push_back(
        tabulate(problem, shape, varies,
                 by_lane ? kernels_.multiply_by_rows : kernels_.multiply_by_numbers, values));
  };
  if (factors.operand) {
    const Port numbers = port.of_operand();
    const TileIndex address(numbers.address, shape);
    if (address.lane_step == 0 && numbers.holds_everything() && numbers.form != Form::packed) {
      shared_operand_ = address;
    } else {
      operand_.emplace(numbers, shape, held);
    }
    slot_ = factors.operand->slot;
    operand_kernel_ =
        numbers.form == Form::packed ? kernels_.multiply_parts : kernels_.multiply_by_rows;
  }
  for (const Lookup& lookup : factors.weights) {
    const FactorValues values(lookup, port.permutation, true);
    part_tables_.push_back(tabulate(problem, shape, dimensions_of(values), kernels_.multiply_parts,
                                    std::cref(values)));
  }
  for (const Index& index : factors.real_at) real_at_.emplace_back(index, shape);
  for (const Lookup& lookup : factors.lookups) {
    const FactorValues values(lookup, port.permutation);
    const auto varies = dimensions_of(values);
    add(varies, varies[shape.across], std::cref(values));
  }
  for (const Twiddle& twiddle : factors.twiddles) {
    const FactorValues values(twiddle, port.permutation);
    auto varies = dimensions_of(values);
    const bool by_lane = varies[shape.across];
    const bool splits = by_lane && !port.permutation && shape.lanes > 1 &&
                        twiddle.n * complex_bytes(problem.precision) > kLargestWholeTwiddleBytes;
    add(varies, by_lane && !splits, std::cref(values));
    if (!splits) continue;
    // That was the first lane's root, w^(a b). Lane l adds w^(a l), if it is part of b.
    const Index& with_lanes = twiddle.row.steps[shape.across] != 0 ? twiddle.row : twiddle.column;
    for (size_t d = 0; d < rank; ++d) varies[d] = varies[d] && with_lanes.steps[d] == 0;
    add(varies, true, std::cref(values));
  }
  if (scale_ != 1) add(std::vector<bool>(rank + 1), false, [](auto) { return 1.0; });
}

template <class T>
Multiplier<T>::Tabulated Multiplier<T>::tabulate(const Problem& problem, const Shape& shape,
                                                 const std::vector<bool>& varies, Kernel kernel,
                                                 const Values& value) {
  const size_t rank = problem.rank();
  const int64_t lanes = kernel == kernels_.multiply_by_numbers ? 1 : shape.lanes;
  const int64_t rows = varies[shape.axis] ? std::ssize(held_) : 1;
  std::vector<size_t> order;
  std::vector<int64_t> sizes(rank);
  std::vector<int64_t> steps(rank);
  int64_t count = 2 * lanes * rows;
  for (size_t d = rank; d-- > 0;) {
    if (!varies[d] || d == shape.axis) continue;
    order.push_back(d);
    sizes[d] = shape.tiles_along(problem, d);
    steps[d] = std::exchange(count, count * sizes[d]);
  }
  const Buffer buffer(Device("cpu"), count * static_cast<int64_t>(sizeof(T)));
  T* next = runtime::host_address<T>(buffer.pointer());
  const double scale = std::exchange(scale_, 1);
  // The spare coordinate stands for a dimension that is absent.
  std::vector<int64_t> position(rank + 1);
  std::vector<int64_t> at;
  do {
    at = position;
    for (int64_t row = 0; row < rows; ++row, next += 2 * lanes) {
      at[shape.axis] = varies[shape.axis] ? held_[row] : 0;
      for (int64_t lane = 0; lane < lanes; ++lane) {
        at[shape.across] = position[shape.across] * shape.lanes + lane;
        const std::complex<double> factor = value(at) * scale;
        next[lane] = static_cast<T>(factor.real());
        next[lanes + lane] = static_cast<T>(factor.imag());
      }
    }
  } while (advance(position, order, sizes));
  return {buffer, steps, rows > 1 ? 2 * lanes : 0, kernel};
}

template <class T>
const T* Multiplier<T>::at(const Tabulated& table, const Visit& visit) {
  return runtime::host_address<T>(table.values.pointer()) +
         std::inner_product(table.steps.begin(), table.steps.end(), visit.position.begin(),
                            int64_t{0});
}

template <class T>
void Multiplier<T>::multiply_by(const std::vector<Tabulated>& tables, const Visit& visit,
                                T* tile) const {
  for (const Tabulated& table : tables) {
    table.multiply(tile, std::ssize(held_), at(table, visit), table.row_step);
  }
}

template <class T>
void Multiplier<T>::multiply_parts(const Visit& visit, T* tile, T* spare) const {
  if (operand_) {
    operand_->load(visit.arguments.operands[static_cast<size_t>(slot_)], visit, spare);
    operand_kernel_(tile, std::ssize(held_), spare, 2 * kernels_.lanes);
  }
  if (shared_operand_) {
    const TileIndex& address = *shared_operand_;
    const T* const first =
        runtime::host_address<T>(visit.arguments.operands[static_cast<size_t>(slot_)]) +
        address.offset + address.at(visit);
    for (size_t row = 0; row < held_.size(); ++row) {
      const T* const number = first + held_[row] * address.row_step;
      spare[2 * row] = number[0];
      spare[2 * row + 1] = address.part != 0 ? number[address.part] : 0;
    }
    kernels_.multiply_by_numbers(tile, std::ssize(held_), spare, 2);
  }
  multiply_by(part_tables_, visit, tile);
}

// On load, a tile's rows are in order.
template <class T>
void Multiplier<T>::drop_imaginary_parts(const Visit& visit, T* tile) const {
  for (const TileIndex& index : real_at_) {
    const int64_t base = index.at(visit);
    const int alike = index.lane_step == 0 ? visit.lanes : 1;
    for (int lane = 0; lane < visit.lanes; lane += alike) {
      const int64_t distance = -(base + index.within(0, lane, 0));
      const int64_t row = index.row_step == 0 || distance == 0 ? 0 : distance / index.row_step;
      if (row * index.row_step != distance || row < 0) continue;
      const int64_t last =
          std::min(index.row_step == 0 ? std::ssize(held_) : row + 1, std::ssize(held_));
      for (int64_t r = row; r < last; ++r)
        std::fill_n(tile + (2 * r + 1) * kernels_.lanes + lane, alike, 0);
    }
  }
}

template class Multiplier<float>;
template class Multiplier<double>;

}  // namespace undula::fft::cpu

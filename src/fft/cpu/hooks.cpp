#include "fft/cpu/hooks.hpp"

#include <algorithm>
#include <utility>

namespace undula::fft::cpu {

TileIndex::TileIndex(const Index& index, const Shape& shape, bool permuted)
    : steps(index.steps),
      first(permuted ? index.mapped : 0),
      row_step(step_along(index, shape.axis, permuted)),
      lane_step(step_along(index, shape.across)),
      mapped(permuted ? 0 : index.mapped) {
  if (shape.across < steps.size()) steps[shape.across] *= shape.lanes;
}

template <class T>
Mover<T>::Mover(const Port& port, const Shape& shape, Route route, const std::vector<int64_t>& held)
    : route_(route),
      imaginary_(port.imaginary),
      address_(port.address, shape, permutes_rows(port, shape.rows)),
      permuted_(permutation_values(port.permutation)),
      places_(held.size()) {
  const bool renames = permutes_rows(port, shape.rows);
  for (const Bound& bound : port.bounds) {
    bounds_.emplace_back(TileIndex(bound.index, shape, renames), bound.limit);
  }
  if (port.permutation && !renames) source_.emplace(port.permutation->source, shape, false);
  for (int64_t row = 0; row < std::ssize(held); ++row) {
    places_[renames ? permuted_[held[row]] - 1 : held[row]] = row * 2 * shape.lanes;
  }
}

template <class T>
void Mover<T>::load(T* array, TilePosition position, int lanes, T* tile) const {
  move<false>(array, position, lanes, tile);
}

template <class T>
void Mover<T>::store(T* array, TilePosition position, int lanes, T* tile) const {
  move<true>(array, position, lanes, tile);
}

template <class T>
template <bool kStore>
void Mover<T>::move(T* array, TilePosition position, int lanes, T* tile) const {
  // Rows below `whole` are in memory for every lane, and those from `some` on for none.
  const int64_t rows = std::ssize(places_);
  int64_t whole = route_ == Route::single ? 0 : rows;
  int64_t some = rows;
  for (const auto& [index, limit] : bounds_) {
    if (source_) break;
    const auto rows_below = [&index = index, rows](int64_t room) {
      return room <= 0 ? 0 : index.row_step == 0 ? rows : ceil_div(room, index.row_step);
    };
    const int64_t room = limit - index.at(position);
    whole = std::min(whole, rows_below(room - (lanes - 1) * index.lane_step));
    some = std::min(some, rows_below(room));
  }
  if (whole > 0) {
    const auto kernel = route_ == Route::along
                            ? (kStore ? kernels_.store_along : kernels_.load_along)
                        : kStore ? kernels_.store_across
                                 : kernels_.load_across;
    kernel(start(array, position), tile,
           {address_.row_step, address_.lane_step, imaginary_, whole, lanes, places_.data()});
  }
  for (int64_t row = whole; !kStore && row < rows; ++row) {
    std::fill_n(tile + places_[row], 2 * kernels_.lanes, T{0});
  }
  if (whole < some) move_singly<kStore>(array, position, lanes, tile, whole, some);
}

template <class T>
template <bool kStore>
void Mover<T>::move_singly(T* array, TilePosition position, int lanes, T* tile, int64_t first_row,
                           int64_t last_row) const {
  T* const memory = start(array, position);
  const int64_t first_source = source_ ? source_->at(position) : 0;
  for (int64_t row = first_row; row < last_row; ++row) {
    for (int lane = 0; lane < lanes; ++lane) {
      const int64_t permuted =
          source_ ? permuted_[first_source + row * source_->row_step + lane * source_->lane_step]
                  : 0;
      const auto within_tile = [&](const TileIndex& index) {
        return row * index.row_step + lane * index.lane_step + permuted * index.mapped;
      };
      const auto excludes = [&](const auto& bound) {
        return bound.first.at(position) + within_tile(bound.first) >= bound.second;
      };
      if (!bounds_.empty() && std::any_of(bounds_.begin(), bounds_.end(), excludes)) continue;
      T* const point = memory + within_tile(address_);
      T* const place = tile + places_[row] + lane;
      if constexpr (kStore) {
        point[0] = place[0];
        point[imaginary_] = place[kernels_.lanes];
      } else {
        place[0] = point[0];
        place[kernels_.lanes] = point[imaginary_];
      }
    }
  }
}

template <class T>
Multiplier<T>::Multiplier(const Problem& problem, const Shape& shape, const Factors& factors,
                          const std::optional<Permutation>& permutation,
                          const std::vector<int64_t>& held)
    : rows_(std::ssize(held)), scale_(factors.scale) {
  const size_t rank = problem.rank();
  const auto dimensions_of = [&](const FactorValues& values) {
    std::vector<bool> varies(rank + 1);
    for (size_t d = 0; d < rank; ++d) varies[d] = values.varies_along(d);
    return varies;
  };
  for (const Lookup& lookup : factors.lookups) {
    const FactorValues values(lookup, permutation);
    const auto varies = dimensions_of(values);
    tabulate(problem, shape, held, varies, varies[shape.across], std::cref(values));
  }
  for (const Twiddle& twiddle : factors.twiddles) {
    const FactorValues values(twiddle, permutation);
    auto varies = dimensions_of(values);
    const bool by_lane = varies[shape.across];
    const bool splits = by_lane && !permutation && shape.lanes > 1 &&
                        twiddle.n * complex_bytes(problem.precision) > kLargestWholeTwiddleBytes;
    tabulate(problem, shape, held, varies, by_lane && !splits, std::cref(values));
    if (!splits) continue;
    // That was the first lane's root, w^(a b). Lane l adds w^(a l), if it is part of b.
    const Index& with_lanes = twiddle.row.steps[shape.across] != 0 ? twiddle.row : twiddle.column;
    for (size_t d = 0; d < rank; ++d) varies[d] = varies[d] && with_lanes.steps[d] == 0;
    tabulate(problem, shape, held, varies, true, std::cref(values));
  }
  if (scale_ != 1) {
    tabulate(problem, shape, held, std::vector<bool>(rank + 1), false, [](auto) { return 1.0; });
  }
}

template <class T>
void Multiplier<T>::tabulate(const Problem& problem, const Shape& shape,
                             const std::vector<int64_t>& held, const std::vector<bool>& varies,
                             bool by_lane, const Values& value) {
  const size_t rank = problem.rank();
  const int64_t lanes = by_lane ? shape.lanes : 1;
  const int64_t rows = varies[shape.axis] ? rows_ : 1;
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
      at[shape.axis] = varies[shape.axis] ? held[row] : 0;
      for (int64_t lane = 0; lane < lanes; ++lane) {
        at[shape.across] = position[shape.across] * shape.lanes + lane;
        const std::complex<double> factor = value(at) * scale;
        next[lane] = static_cast<T>(factor.real());
        next[lanes + lane] = static_cast<T>(factor.imag());
      }
    }
  } while (advance(position, order, sizes));
  const auto kernels = tile_kernels<T>();
  tables_.push_back({buffer, steps, rows > 1 ? 2 * lanes : 0,
                     by_lane ? kernels.multiply_by_rows : kernels.multiply_by_numbers});
}

template class Mover<float>;
template class Mover<double>;
template class Multiplier<float>;
template class Multiplier<double>;

}  // namespace undula::fft::cpu

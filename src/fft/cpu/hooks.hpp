#pragma once

#include "fft/cpu/schedule.hpp"
#include "fft/cpu/tile_kernels.hpp"
#include "fft/tables.hpp"
#include "runtime/cpu/host_driver.hpp"

// A problem's ports and factors, applied to a tile in cache.
namespace undula::fft::cpu {

// Which tile is meant: a coordinate for each dimension, counted in tiles.
using TilePosition = std::span<const int64_t>;

// An index as a tile sees it.
struct TileIndex {
  TileIndex(const Index& index, const Shape& shape, bool permuted);
  int64_t at(TilePosition position) const {
    int64_t sum = first;
    for (size_t d = 0; d < position.size(); ++d) sum += steps[d] * position[d];
    return sum;
  }

  std::vector<int64_t> steps;
  int64_t first;
  int64_t row_step, lane_step;
  int64_t mapped;  // Of a permutation that reaches beyond the tile.
};

// Moves points between memory and a tile. `held[r]` is the position along the axis of the point in
// the tile's row r.
template <class T>
class Mover {
 public:
  Mover(const Port& port, const Shape& shape, Route route, const std::vector<int64_t>& held);

  T* start(T* array, TilePosition position) const { return array + address_.at(position); }
  void load(T* array, TilePosition position, int lanes, T* tile) const;
  void store(T* array, TilePosition position, int lanes, T* tile) const;

 private:
  template <bool kStore>
  void move(T* array, TilePosition position, int lanes, T* tile) const;
  template <bool kStore>
  void move_singly(T* array, TilePosition position, int lanes, T* tile, int64_t first_row,
                   int64_t last_row) const;

  TileKernels<T> kernels_ = tile_kernels<T>();
  Route route_;
  int64_t imaginary_;
  TileIndex address_;
  std::vector<std::pair<TileIndex, int64_t>> bounds_;
  std::optional<TileIndex> source_;
  std::vector<int64_t> permuted_;
  std::vector<long> places_;  // In the order of memory.
};

// Multiplies a tile by a port's factors, from tables that are laid out as it will read them.
template <class T>
class Multiplier {
 public:
  Multiplier(const Problem& problem, const Shape& shape, const Factors& factors,
             const std::optional<Permutation>& permutation, const std::vector<int64_t>& held);

  void apply(TilePosition position, T* tile) const {
    for (const Entry& entry : tables_) {
      const T* factors = runtime::host_address<T>(entry.values.pointer());
      for (size_t d = 0; d < position.size(); ++d) factors += entry.steps[d] * position[d];
      entry.multiply(tile, rows_, factors, entry.row_step);
    }
  }

 private:
  struct Entry {
    Buffer values;
    std::vector<int64_t> steps;
    int64_t row_step;
    decltype(TileKernels<T>::multiply_by_rows) multiply;
  };
  using Values = std::function<std::complex<double>(std::span<const int64_t>)>;

  // `varies` has an entry for each dimension, and one more, which is false.
  void tabulate(const Problem& problem, const Shape& shape, const std::vector<int64_t>& held,
                const std::vector<bool>& varies, bool by_lane, const Values& value);

  int64_t rows_;
  double scale_;  // Until a table has taken it in.
  std::vector<Entry> tables_;
};

// Past this size a twiddle is kept as the product of two small tables.
inline constexpr int64_t kLargestWholeTwiddleBytes = 256 << 10;

}  // namespace undula::fft::cpu

#pragma once

#include "fft/cpu/patch.hpp"
#include "fft/cpu/schedule.hpp"
#include "fft/cpu/tile_kernels.hpp"
#include "fft/target.hpp"

namespace undula::fft::cpu {

// Which tile is being worked on.
struct Visit {
  const Arguments& arguments;
  std::span<const int64_t> position;  // A coordinate for each dimension, counted in tiles.
  int lanes;                          // That are in use.
};

// An index as a tile sees it.
struct TileIndex {
  TileIndex(const Index& index, const Shape& shape);

  int64_t at(const Visit& visit) const {
    int64_t sum = 0;
    for (size_t d = 0; d < visit.position.size(); ++d) sum += steps[d] * visit.position[d];
    return sum;
  }
  int64_t within(int64_t row, int lane, int which_part, int64_t mapping = 0) const {
    return offset + row * row_step + lane * lane_step + which_part * part + mapping * mapped;
  }

  SmallVector steps;
  int64_t offset, row_step, lane_step, part, mapped;
  bool is_same_for_all_transforms = true;
};

// Moves points between memory and a tile. `held[r]` is the position along the axis of the point in
// the tile's row r. What a port does along the axis is worked out once, as a list of rows that
// vector code can follow. Only where that fails are numbers moved one at a time.
template <class T>
class Mover {
 public:
  Mover(const Port& port, const Shape& shape, const std::vector<int64_t>& held);

  // Where the first lane's point 0 is, for a port that holds everything.
  T* origin(DevicePointer array, const Visit& visit) const;
  void load(DevicePointer array, const Visit& visit, T* tile) const;
  void store(DevicePointer array, const Visit& visit, T* tile) const;

 private:
  struct Limit {
    TileIndex index;
    int64_t limit;
  };

  // Rows at even distances in memory.
  struct Stretch {
    int64_t first_number;
    size_t first_place;
    int64_t rows = 0;
  };

  bool list_rows();
  int64_t mapping(int64_t row, int part) const;
  template <bool kStore>
  void move(DevicePointer array, const Visit& visit, T* tile) const;
  template <bool kStore>
  void move_singly(DevicePointer array, const Visit& visit, T* tile, int64_t first,
                   int64_t last) const;
  template <class Take>
  void each_patch(const Patch& patch, const Visit& visit, int part, const Take& take) const;

  TileKernels<T> kernels_ = tile_kernels<T>();
  Element element_;
  int parts_;
  bool parts_go_together_;
  TileIndex address_;
  std::vector<Limit> bounds_;
  std::vector<TileIndex> sources_;  // One for a permutation, two for a fold.
  std::vector<int64_t> permuted_;
  std::optional<TileIndex> start_;
  std::vector<long> place_of_position_;

  bool is_listed_ = false;
  bool goes_along_ = false;
  Block block_{};
  std::vector<Stretch> stretches_;
  std::vector<long> places_;  // In the order of memory.
  std::vector<long> lane_starts_;
  std::vector<long> absent_;                    // Vectors of the tile that memory has nothing for.
  std::vector<std::pair<long, long>> repeats_;  // And those that are copies of others.
};

}  // namespace undula::fft::cpu

#pragma once

#include <string>
#include <vector>

#include "fft/cpu/codelets.hpp"
#include "fft/problem.hpp"

namespace undula::fft::cpu {

inline constexpr int kMostLanes = 16;  // Of the widest vector.

// Past this size a twiddle is kept as the product of two small tables.
inline constexpr int64_t kLargestWholeTwiddleBytes = 256 << 10;

// How one pass does a problem of at most one axis: a tile at a time, in cache, with a transform in
// each lane of a vector.
struct Schedule {
  size_t across = 0;  // The batch dimension that lanes lie along; the rank, if there is none.
  int threads = 1;
  bool fetches_ahead = false;  // The next tile's input, while this one's last butterflies run.
  std::vector<int> radices{};

  std::vector<int64_t> encode() const;
  static Schedule decode(const std::vector<int64_t>& parameters);
};

// How a port's points reach a tile or leave it, from fastest to slowest.
enum class Route {
  direct,  // The butterflies themselves read or write memory, if all lanes are in use.
  across,  // Lanes lie side by side, and are copied.
  along,   // The points of a transform lie side by side, and are transposed.
  single,  // One point at a time.
};

// What follows from a schedule.
struct Shape {
  Shape(const Problem& problem, const Schedule& schedule, int vector_lanes);

  // The dimension's size in tiles; 1 for the axis.
  int64_t tiles_along(const Problem& problem, size_t dimension) const;

  size_t axis;  // The rank, if there is none.
  size_t across;
  int lanes;
  int64_t rows;
  int64_t tiles = 1;
  Route in, out;
  // The scale rides on twiddles or on another factor where it can.
  bool scale_needs_a_pass;
  std::optional<Turn> turn{};  // If one codelet does all the work on a full tile.
};

// The distance from one row's two lines to the next row's, if a tile's part of a port is such rows.
int64_t fetch_step(const Port& port, const Shape& shape, Route route);

// An index's step along a dimension, which may be absent.
int64_t step_along(const Index& index, size_t dimension);

bool varies_only_along(const Index& index, size_t dimension);

}  // namespace undula::fft::cpu

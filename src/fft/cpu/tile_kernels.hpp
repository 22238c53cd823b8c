#pragma once

#include <cstdint>

// Vector loops that fill, multiply and empty a tile. A row of a tile is one point of as many
// transforms as a vector has lanes: a vector of real parts, then one of imaginary parts.
namespace undula::fft::cpu {

// Points in memory. Distances count real numbers.
struct Block {
  std::int64_t row_step;
  std::int64_t lane_step;
  std::int64_t imaginary;
  std::int64_t rows;
  int lanes;
  const long* places;  // Where in the tile each row belongs.
};

template <class T>
struct TileKernels {
  using Move = void (*)(T* memory, T* tile, const Block& block);

  int lanes;
  // For blocks whose lanes lie side by side, and for those whose rows do.
  Move load_across, store_across, load_along, store_along;
  // Row r is multiplied by the tile row, or the one complex number, at factors + r * step.
  void (*multiply_by_rows)(T* tile, std::int64_t rows, const T* factors, std::int64_t step);
  void (*multiply_by_numbers)(T* tile, std::int64_t rows, const T* factors, std::int64_t step);
};

// For the best instruction set that this CPU has.
template <class T>
TileKernels<T> tile_kernels();

}  // namespace undula::fft::cpu

#pragma once

#include <cstdint>

// Vector loops that fill, multiply and empty a tile. A row of a tile is one point of as many
// transforms as a vector has lanes: a vector of real parts, then one of imaginary parts.
namespace undula::fft::cpu {

// Points in memory. Distances count real numbers.
struct Block {
  std::int64_t row_step = 0;
  std::int64_t imaginary = 0;
  int parts = 2;  // With 1, each row in memory is one vector of the tile.
  int lanes = 0;
  std::int64_t rows = 0;
  const long* places = nullptr;  // Where in the tile each row belongs.
  const long* lane_starts = nullptr;
};

template <class T>
struct TileKernels {
  using Move = void (*)(T* memory, T* tile, const Block& block);
  using Multiply = void (*)(T* tile, std::int64_t rows, const T* factors, std::int64_t step);

  int lanes;
  // For blocks whose lanes lie side by side, and for those whose rows do.
  Move load_across, store_across, load_along, store_along;
  // Row r is multiplied by what is at factors + r * step: a row, one complex number, or a row whose
  // parts are real factors for the tile's.
  Multiply multiply_by_rows, multiply_by_numbers, multiply_parts;
  // Sets some adjacent vectors at each place to zero.
  void (*clear)(T* tile, const long* places, std::int64_t count, int vectors);
  // Puts the magnitude or its square in each real part, or in each part if they are not complex.
  void (*take_sizes)(T* tile, std::int64_t rows, bool is_complex, bool squared);
};

// For the best instruction set that this CPU has.
template <class T>
TileKernels<T> tile_kernels();

}  // namespace undula::fft::cpu

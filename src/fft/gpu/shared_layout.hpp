#pragma once

#include "fft/gpu/tile.hpp"

namespace undula::fft::gpu {

// Where the points of a tile lie in the reading group's shared memory during one exchange.
struct SharedLayout {
  std::vector<int> strides;  // Of each digit, in elements.
  int size = 0;
  double conflicts = 0;  // Passes over the banks for each one that is needed, less one.
};

// Pads against bank conflicts, which it finds by trial, as far as `capacity` elements allow.
SharedLayout choose_layout(const Tile& tile, const Stage& writer, const Stage& reader,
                           int element_bytes, int capacity);

}  // namespace undula::fft::gpu

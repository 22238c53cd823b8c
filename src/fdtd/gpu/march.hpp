#pragma once

#include <span>

#include "codegen/ir.hpp"
#include "fdtd/gpu/schedule.hpp"

namespace undula::fdtd::gpu {

// What a group is told. Ranges are those of Cells.
struct TileRecord {
  std::uint32_t variant, row, columns, rows;   // Of threads.
  std::uint32_t x, y, first_plane, end_plane;  // Where its loads start, and the planes it writes.
  std::uint32_t first_x, end_x, first_y, end_y;
};

// A kernel with a branch for each variant. After the usual parameters it takes the records, and how
// many there are.
codegen::Kernel march_kernel(const Lattice& lattice, const Schedule& schedule,
                             std::span<const Variant> variants, bool starts_early);

}  // namespace undula::fdtd::gpu

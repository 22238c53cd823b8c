#pragma once

#include <span>

#include "codegen/ir.hpp"
#include "fdtd/gpu/schedule.hpp"

namespace undula::fdtd::gpu {

// What a group is told. Ranges are those of Cells.
struct TileRecord {
  std::uint32_t variant, row, columns, rows;  // Of threads.
  std::uint32_t x, y, first_plane, end_plane;  // Where its loads start, and the planes it writes.
  std::uint32_t first_x, end_x, first_y, end_y;
  std::array<std::uint32_t, 4> neighbours;  // Tiles to keep pace with; itself, for none.
};

// A kernel with a branch for each variant. After the usual parameters it takes the records, a
// number for each group to show its progress in, how many records there are, and a stamp that
// grows by kStampStep with each launch.
codegen::Kernel march_kernel(const Lattice& lattice, const Schedule& schedule,
                             std::span<const Variant> variants, bool starts_early);

inline constexpr int64_t kStampStep = int64_t{1} << 26;

}  // namespace undula::fdtd::gpu

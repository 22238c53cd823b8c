#pragma once

#include "fdtd/grid.hpp"
#include "fdtd/materials.hpp"

namespace undula::fdtd {

inline constexpr int64_t kMostCellsAlongAxis = 1 << 24;

// Checks the scene's mesh and walls.
Grid make_grid(const Scene& scene, const Materials& materials);

// Lines that follow the objects, resolve the mesh's frequency in each, and are graded smoothly.
std::vector<double> automatic_lines(const Scene& scene, const Materials& materials, int axis);

}  // namespace undula::fdtd

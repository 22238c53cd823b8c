#pragma once

#include "fdtd/gpu/march.hpp"

namespace undula::fdtd::gpu {

struct Tiling {
  std::vector<Variant> variants;
  // For each slab of planes, in the order in which they start.
  std::vector<std::vector<TileRecord>> slabs;
  Index3 usual_tile{};
  int64_t depth = 0;
  double seconds = 0;  // For a pass, by a model of an H100's units.
};

// Cuts a lattice into tiles that each need one variant. Nothing, if some cells need more than the
// schedule has room for.
std::optional<Tiling> tile(const Lattice& lattice, const Schedule& schedule,
                           const DeviceInfo& device, int64_t slab_depth);

}  // namespace undula::fdtd::gpu

#pragma once

#include "fdtd/solids.hpp"

namespace undula::fdtd {

// The solid refers to `voxels`.
std::unique_ptr<Solid> make_voxels(const Voxels& voxels, const Box& bounds, Materials& materials,
                                   const Blame& blame);

}  // namespace undula::fdtd

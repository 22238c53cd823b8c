#pragma once

#include "fdtd/solids.hpp"

namespace undula::fdtd {

// The solid refers to `surface`, which must be closed.
std::unique_ptr<Solid> make_surface(const Surface& surface, const Box& bounds, int material,
                                    const Blame& blame);

}  // namespace undula::fdtd

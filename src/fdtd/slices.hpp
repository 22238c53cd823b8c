#pragma once

#include "fdtd/model.hpp"

namespace undula::fdtd {

// The mesh, and the scene's slices, or one through the middle of each axis if it has none.
void write_geometry(const Model& model, Sink& sink);

}  // namespace undula::fdtd

#pragma once

#include "fdtd/lattice.hpp"
#include "fdtd/model.hpp"

namespace undula::fdtd {

// Sets the slopes, and with them the walls and the absorbers.
void fill_lines(const Model& model, Lattice& lattice);

}  // namespace undula::fdtd

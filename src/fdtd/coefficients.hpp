#pragma once

#include "fdtd/lattice.hpp"
#include "fdtd/model.hpp"

// From media and cells to the numbers of the update.
namespace undula::fdtd {

// What a curl is multiplied by on its way into the field.
double gain_of(const Medium& medium, Field field, const Model& model);

// Sets the physics, and a row of the table for each of these kinds of cell.
void fill_table(const Model& model, std::span<const std::uint32_t> kinds, Lattice& lattice);

}  // namespace undula::fdtd

#pragma once

#include <array>
#include <string>

#include "fdtd/physics.hpp"

// Half a step for one row of cells, generated when the library is built.
namespace undula::fdtd::cpu {

template <class T>
struct Row {
  T* fields;
  T* memory;
  const T* lines;
  // Each entry is a row of the lattice's table for a whole chunk of cells: [slot][cell].
  const T* table;
  const long* entries;  // Where each chunk's entry starts.
  const long* maps;
  long width, pitch, line_stride;
  long y, z;
  long to_y, to_z;                     // How far away the neighbours are.
  std::array<long, kStores> stores{};  // What y and z add to an offset; negative if they lack it.
  long poles;
};

template <class T>
using RowCodelet = void (*)(const Row<T>&);

// Names what the code for one field of a lattice needs.
constexpr int row_kind(Field field, const Physics& physics) {
  if (field == kElectric && physics.poles > 0) return 5 + physics.pole_order;
  return 3 * field + static_cast<int>(physics.response[field]);
}

// The text of a C++ file, to be saved at `path`, that defines the next function.
std::string rows_source(const std::string& path);

// For the best instruction set that this CPU has.
template <class T>
RowCodelet<T> find_row_codelet(int kind);

}  // namespace undula::fdtd::cpu

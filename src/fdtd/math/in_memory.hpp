#pragma once

#include "fdtd/math/yee.hpp"

// Half a step for one cell, or one vector of cells, whose neighbours are read from memory.
namespace undula::fdtd {

struct CellInMemory {
  codegen::Place place;  // Of its Ex. Each further component is a pitch on.
  Value pitch;
  std::array<codegen::Place, 3> beside;  // The same for its neighbours: see `differences`.
  std::function<Value(int axis, int line)> line;

  Vector read(Field field) const;
  void write(Field field, const Vector& values) const;
  Differences changes(Field field) const;
  Vector slopes() const { return {line(0, kSlope), line(1, kSlope), line(2, kSlope)}; }
};

struct StoresInMemory {
  codegen::MemoryRef memory;
  std::function<Value(int store)> offset;  // Negative where the cell is not in the store.
  Value poles;                             // In place of the number in Physics.
};

// Updates the stores, and gives the new field.
Vector update(Field field, const Physics& physics, const CellInMemory& cell,
              const StoresInMemory& stores, const std::function<Value(Value slot)>& coefficient);

}  // namespace undula::fdtd

#pragma once

#include <vector>

#include "fdtd/lattice.hpp"

namespace undula::fdtd::cpu {

// One field's coefficients, laid out for whole vectors. Chunks with the same rows share an entry.
template <class T>
struct ChunkTable {
  ChunkTable(const Lattice& lattice, Field field, int threads);

  struct alignas(64) Chunk {
    std::array<T, kChunk> cells;
  };
  std::vector<Chunk> slots;
  std::vector<long> entries;    // For each chunk of the lattice, in numbers.
  std::vector<long> first_new;  // For each row, where the entries start that no earlier row has.

  const T* numbers() const { return reinterpret_cast<const T*>(slots.data()); }
};

}  // namespace undula::fdtd::cpu

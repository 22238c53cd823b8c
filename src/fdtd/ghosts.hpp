#pragma once

#include "fdtd/batch.hpp"

namespace undula::fdtd {

// Renews the ghost cells of periodic axes, in the fields and in the stores.
class Ghosts {
 public:
  Ghosts(const Batch& batch, const Kernels& kernels);
  void renew(const State& state) const { run(copies_, state); }
  // Gives their phase to ghost planes that have come from another rank.
  void turn_planes(const State& state) const { run(turns_, state); }

 private:
  // The offset of each index along the lattice's axes, or -1.
  using Offsets = std::function<int64_t(int axis, int64_t i)>;
  void add(bool is_fields, const Offsets& offset, int components, int64_t component_stride);

  struct Copy {
    bool is_fields;
    int64_t inner, outer;
    Buffer moves, phases;
  };
  void run(const std::vector<Copy>& copies, const State& state) const;

  const Batch& batch_;
  const Kernels& kernels_;
  std::vector<Copy> copies_, turns_;
};

}  // namespace undula::fdtd

#pragma once

#include "fdtd/grid.hpp"
#include "fdtd/kernels.hpp"
#include "fdtd/slab.hpp"
#include "fdtd/stepper.hpp"

namespace undula::fdtd {

// One component, interpolated to all combinations of some places along x, y and z.
struct Tap {
  int component = 0;
  std::array<std::vector<double>, 3> places;

  Cells points() const {
    return {{}, {std::ssize(places[0]), std::ssize(places[1]), std::ssize(places[2])}};
  }
};

// A tap with a weight for each point.
struct WeightedTap {
  Tap tap;
  std::vector<double> weights;
};

// A component where it lies in the cells of a box, weighted by the length, area or volume that each
// point stands for.
WeightedTap quadrature(const Grid& grid, int component, const Box& box);

// Those whose interpolation begins in planes that this rank owns.
Cells own_points(const Tap& tap, const Grid& grid, const Slab& slab);

// Reads this rank's points of many taps from the fields, in one launch.
class Taps {
 public:
  Taps(const Grid& grid, const Slab& slab, const Lattice& lattice)
      : grid_(grid), slab_(slab), lattice_(lattice) {}

  // These say where in the output its numbers start. They are laid out as [z][y][x], or, for
  // running sums, as [frequency][z][y][x] and complex. Those use the phasors from `first` on.
  int64_t add(const Tap& tap, int copy) { return add_sums(tap, copy, 0, 0); }
  int64_t add_sums(const Tap& tap, int copy, int64_t first, int64_t count);
  int64_t size() const { return size_; }

  // After the last `add`.
  void prepare(const Kernels& kernels);
  void gather(const State& state, DevicePointer output) const;
  void accumulate(const State& state, DevicePointer phasors, DevicePointer sums) const;

 private:
  void launch(const runtime::PortableKernel& kernel, const State& state, DevicePointer phasors,
              DevicePointer output) const;

  const Grid& grid_;
  const Slab& slab_;
  const Lattice& lattice_;
  const Kernels* kernels_ = nullptr;
  int64_t size_ = 0, items_ = 0;
  std::vector<TapJob> jobs_;
  std::vector<std::array<int64_t, 2>> groups_;  // A job and one of its rows.
  std::vector<int64_t> offsets_;
  std::vector<double> weights_;
  std::vector<Buffer> tables_;
};

}  // namespace undula::fdtd

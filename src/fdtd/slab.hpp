#pragma once

#include <undula/ranks.hpp>

#include "fdtd/grid.hpp"

namespace undula::fdtd {

// The planes of the whole lattice that one rank has. It owns some, and steps a halo on each side of
// them too, which loses a plane with each step until its neighbour renews it.
struct Slab {
  // `steps_per_pass` is 0 where the user leaves it open.
  Slab(const Grid& grid, Ranks& ranks, bool is_on_gpu, int steps_per_pass);

  int64_t plane_of(const Index3& at) const { return at[axis] + ghosts_; }
  bool owns(const Index3& at) const {
    return first_owned <= plane_of(at) && plane_of(at) < end_owned;
  }
  bool has(const Index3& at) const { return first <= plane_of(at) && plane_of(at) < end; }
  bool is_shared() const { return ranks.size > 1; }

  Ranks& ranks;
  int axis;  // The grid's, that is the lattice's z.
  int64_t first = 0, first_owned = 0, end_owned, end;
  int64_t steps = 0;  // Between renewals.
  // A Bloch phase rounds, so all schedules must apply it at the same steps: at multiples of this.
  int64_t beat = 0;
  std::array<int, 2> neighbours{-1, -1};
  std::array<int64_t, 2> lent{};  // How many planes each has of this rank's.

 private:
  int64_t ghosts_;
};

inline void add_up(Ranks& ranks, std::span<std::complex<double>> numbers) {
  if (!numbers.empty())
    ranks.reduce({reinterpret_cast<double*>(numbers.data()), 2 * numbers.size()},
                 Ranks::Reduction::sum);
}

// Arrays of `counts` points as [z][y][x], with `width` numbers for each, and any number of such
// arrays after one another. Each rank has a run of the points along the slabs' axis, in their
// order. The first gives the whole to rank 0, and the second takes a run out of it.
std::vector<double> joined(const Slab& slab, const Index3& counts, int64_t width,
                           std::vector<double> own);
std::vector<double> run_of(const Slab& slab, const Index3& counts, int64_t width, const Cells& own,
                           std::span<const double> whole);

}  // namespace undula::fdtd

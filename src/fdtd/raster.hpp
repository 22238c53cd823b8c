#pragma once

#include <functional>

#include "fdtd/grid.hpp"
#include "fdtd/medium.hpp"
#include "fdtd/slab.hpp"
#include "fdtd/solids.hpp"

namespace undula::fdtd {

// The media of a cell's six components, by their numbers.
using Kind = std::array<std::uint32_t, 6>;

struct Palettes {
  Palette<Medium> media;
  Palette<Kind> kinds;

  std::uint32_t kind(const std::function<Medium(int component)>& medium) {
    Kind numbers;
    for (int c = 0; c < 6; ++c) numbers[c] = media.number(medium(c));
    return kinds.number(numbers);
  }
};

// The kind of each cell of a grid, in the lattice's order. Kind 0 is the background's. Only
// the planes that a slab needs are filled, and take memory.
class Raster {
 public:
  Raster(const Grid& grid, const Slab& slab, const Materials& materials, int background,
         int threads);

  void paint(const std::vector<std::unique_ptr<Solid>>& solids, bool conformal);
  void paint(const EdgeMaterials& edges);
  // Periodic indices are brought home, and components that walls hold at zero are left alone.
  void change(int component, const Index3& at, const std::function<void(Medium&)>& how);
  // After the last change.
  void fill_ghosts();

  bool holds(const Index3& at) const { return is_held_[slab_.plane_of(home(at))]; }
  const Medium& medium(int component, const Index3& at) const;
  // From whichever rank owns it. All must ask.
  Medium shared_medium(int component, const Index3& at) const;
  bool owns(const Index3& at) const { return slab_.owns(home(at)); }
  Ranks& ranks() const { return slab_.ranks; }

  Palettes palettes;
  std::span<std::uint32_t> cells;

 private:
  // Each job paints its cells with numbers of its own, which are then merged.
  void in_jobs(const std::function<void(const Cells&, Palettes&)>& job);
  Index3 home(Index3 at) const;

  const Grid& grid_;
  const Slab& slab_;
  std::vector<bool> is_held_;  // For each plane.
  const Materials& materials_;
  int background_, threads_;
  std::shared_ptr<std::uint32_t> memory_;
};

}  // namespace undula::fdtd

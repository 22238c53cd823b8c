#pragma once

#include "fdtd/grid.hpp"
#include "fdtd/medium.hpp"
#include "fdtd/solids.hpp"

namespace undula::fdtd {

// The share of the usual time step that is stable where metal cuts cells.
inline constexpr double kConformalStep = 0.7;

// What can be seen in a box: a ground, and the solids that vary over it, the latest last.
struct Layers {
  int ground = kNoMaterial;
  std::vector<const Solid*> solids{};
  int varies = 0;

  Layers within(const Box& box) const;
  int material_at(const Point& point) const;
  bool has_metal() const;
  bool is_smooth() const;
};

// Shares of a box, by material.
using Shares = std::vector<std::pair<int, double>>;

// Finds the media of a cell that surfaces pass through, by tracing lines through it.
class Subpixel {
 public:
  Subpixel(const Grid& grid, const Materials& materials, bool conformal, bool is_magnetic)
      : grid_(grid), materials_(materials), conformal_(conformal), is_magnetic_(is_magnetic) {}

  // Holds all that the media of these cells depend on.
  Box reach(const Cells& cells) const;
  Medium medium(const Layers& layers, int component, const Index3& at);
  // Where a component takes its material from if it is not smoothed.
  double sample_place(int axis, int64_t i, bool half) const;

 private:
  struct Survey {
    Shares shares;   // Of all but metal.
    Point facing{};  // The squares of the normal's parts.
  };
  Survey survey(const Layers& layers, const Box& box);
  // Covers the line from `point` to `end` with pieces.
  const std::vector<Piece>& paint(const Layers& layers, int axis, const Point& point, double end);
  double metal_share(const Layers& layers, int axis, const Point& point, double end);
  double folded(int axis, double place) const;
  double open_length(const Layers& layers, int axis, const Index3& at);
  double open_area(const Layers& layers, int axis, const Index3& at);
  Medium smoothed(const Layers& layers, int component, const Index3& at, int a, Box box);
  Medium averaged(const Layers& all, int component, const Box& box, int at_centre);

  const Grid& grid_;
  const Materials& materials_;
  bool conformal_, is_magnetic_;
  std::vector<Piece> traced_, painted_, next_;
};

}  // namespace undula::fdtd

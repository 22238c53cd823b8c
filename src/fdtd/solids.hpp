#pragma once

#include <memory>
#include <undula/scene.hpp>

#include "fdtd/blame.hpp"
#include "fdtd/materials.hpp"

// Shapes as the raster asks about them.
namespace undula::fdtd {

inline constexpr int kNoMaterial = -1;
inline constexpr int kAllAxes = 7;

struct Piece {
  double from, to;
  int material;
};

// What a solid is in a box: one material, none, or something that changes along some axes.
struct Cover {
  int varies = 0;  // A bit for each axis. It may name more than do.
  int material = kNoMaterial;
};

class Solid {
 public:
  virtual ~Solid() = default;
  virtual Cover cover(const Box& box) const = 0;
  // Appends what lies on the line through `point` along an axis, at least from there to `end`.
  virtual void trace(int axis, const Point& point, double end,
                     std::vector<Piece>& pieces) const = 0;
  virtual int material_at(const Point& point) const;

  Box bounds;
  bool is_smooth = true;
  bool has_metal = false;
};

// Checks a shape.
Box bounds_of(const Object& object);
Blame blame_for(const Object& object);

// A shape with no thickness is given that of `slack`. Voxels may add to the materials.
std::unique_ptr<Solid> make_solid(const Object& object, Materials& materials, const Point& slack);

bool are_apart(const Box& a, const Box& b);

}  // namespace undula::fdtd

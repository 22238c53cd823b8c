#include "fdtd/solids.hpp"

#include <algorithm>
#include <limits>

#include "fdtd/grid.hpp"
#include "fdtd/surface.hpp"
#include "fdtd/voxels.hpp"

namespace undula::fdtd {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Point difference(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

// The axes along which `box` reaches out of `bounds`.
int sticks_out(const Box& box, const Box& bounds) {
  int axes = 0;
  for (int a = 0; a < 3; ++a)
    axes |= box.low[a] < bounds.low[a] || box.high[a] > bounds.high[a] ? 1 << a : 0;
  return axes;
}

class Block final : public Solid {
 public:
  explicit Block(int material) : material_(material) {}

  Cover cover(const Box& box) const override { return {sticks_out(box, bounds), material_}; }

  void trace(int axis, const Point& point, double /*end*/,
             std::vector<Piece>& pieces) const override {
    if ((sticks_out({point, point}, bounds) & ~(1 << axis)) == 0)
      pieces.push_back({bounds.low[axis], bounds.high[axis], material_});
  }

 private:
  int material_;
};

// The points within a radius of a centre, or of a line between two ends.
class Round final : public Solid {
 public:
  Round(const Point& from, const Point& to, double radius, int material)
      : from_(from),
        direction_(difference(to, from)),
        length_(std::sqrt(dot(direction_, direction_))),
        radius_(radius),
        material_(material) {
    for (double& part : direction_) part = length_ > 0 ? part / length_ : 0;
  }

  Cover cover(const Box& box) const override {
    Point middle;
    double reach_across = 0;
    double reach_along = 0;
    int across = 0;
    int along = 0;
    for (int a = 0; a < 3; ++a) {
      const double half = (box.high[a] - box.low[a]) / 2;
      middle[a] = box.low[a] + half - from_[a];
      reach_along += half * std::abs(direction_[a]);
      along |= direction_[a] != 0 ? 1 << a : 0;
      if (std::abs(direction_[a]) == 1) continue;
      reach_across += half * half;
      across |= 1 << a;
    }
    const double height = dot(middle, direction_);
    const double distance = std::sqrt(std::max(0.0, dot(middle, middle) - height * height));
    reach_across = std::sqrt(reach_across);
    if (distance - reach_across > radius_ || height + reach_along < 0 ||
        height - reach_along > length_)
      return {};
    return {(distance + reach_across > radius_ ? across : 0) |
                (height - reach_along < 0 || height + reach_along > length_ ? along : 0),
            material_};
  }

  // With t along the axis:  a t^2 + 2 b t + c <= 0,  between the ends.
  void trace(int axis, const Point& point, double /*end*/,
             std::vector<Piece>& pieces) const override {
    const Point start = difference(point, from_);
    const double height = dot(start, direction_);
    const double rise = direction_[axis];
    const double a = 1 - rise * rise;
    const double b = start[axis] - height * rise;
    const double c = dot(start, start) - height * height - radius_ * radius_;
    double first = -kInfinity;
    double last = kInfinity;
    if (a > 1e-14) {
      if (b * b < a * c) return;
      first = (-b - std::sqrt(b * b - a * c)) / a;
      last = (-b + std::sqrt(b * b - a * c)) / a;
    } else if (c > 0) {
      return;
    }
    if (rise != 0) {
      const double ends[] = {-height / rise, (length_ - height) / rise};
      first = std::max(first, std::min(ends[0], ends[1]));
      last = std::min(last, std::max(ends[0], ends[1]));
    } else if (height < 0 || height > length_) {
      return;
    }
    if (first <= last) pieces.push_back({point[axis] + first, point[axis] + last, material_});
  }

 private:
  Point from_, direction_;
  double length_, radius_;
  int material_;
};

std::array<int, 2> plane_axes(int axis) { return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }

class Extrusion final : public Solid {
 public:
  Extrusion(const Prism& prism, int material)
      : corners_(prism.corners),
        axis_(prism.axis),
        plane_(plane_axes(prism.axis)),
        material_(material) {}

  Cover cover(const Box& box) const override {
    int varies = 0;
    for_each_side([&](const auto& p, const auto& q) {
      // The side's line must pass between the box's corners, and the two must overlap.
      double offset = 0;
      double reach = 0;
      for (int k = 0; k < 2; ++k) {
        const int a = plane_[k];
        if (std::max(p[k], q[k]) < box.low[a] || std::min(p[k], q[k]) > box.high[a]) return;
        const double normal = k == 0 ? q[1] - p[1] : p[0] - q[0];
        offset += normal * ((box.low[a] + box.high[a]) / 2 - p[k]);
        reach += std::abs(normal) * (box.high[a] - box.low[a]) / 2;
      }
      if (std::abs(offset) <= reach)
        varies |= (p[1] != q[1] ? 1 << plane_[0] : 0) | (p[0] != q[0] ? 1 << plane_[1] : 0);
    });
    if (varies == 0 && !is_inside(middle_of(box))) return {};
    return {varies | (sticks_out(box, bounds) & 1 << axis_), material_};
  }

  void trace(int axis, const Point& point, double /*end*/,
             std::vector<Piece>& pieces) const override {
    if (axis == axis_) {
      if (is_inside(point)) pieces.push_back({bounds.low[axis], bounds.high[axis], material_});
    } else if ((sticks_out({point, point}, bounds) & 1 << axis_) == 0) {
      const std::vector<double> all = crossings(axis == plane_[0] ? 0 : 1, point);
      for (size_t i = 0; i + 1 < all.size(); i += 2)
        pieces.push_back({all[i], all[i + 1], material_});
    }
  }

 private:
  template <class Visit>
  void for_each_side(const Visit& visit) const {
    for (size_t i = 0; i < corners_.size(); ++i)
      visit(corners_[i], corners_[(i + 1) % corners_.size()]);
  }

  std::vector<double> crossings(int k, const Point& point) const {
    std::vector<double> all;
    const double level = point[plane_[1 - k]];
    for_each_side([&](const auto& p, const auto& q) {
      if ((p[1 - k] <= level) != (q[1 - k] <= level))
        all.push_back(p[k] + (level - p[1 - k]) / (q[1 - k] - p[1 - k]) * (q[k] - p[k]));
    });
    std::ranges::sort(all);
    return all;
  }

  bool is_inside(const Point& point) const {
    const std::vector<double> all = crossings(0, point);
    return (std::ranges::upper_bound(all, point[plane_[0]]) - all.begin()) % 2 == 1;
  }

  std::vector<std::array<double, 2>> corners_;
  int axis_;
  std::array<int, 2> plane_;
  int material_;
};

template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace

int Solid::material_at(const Point& point) const {
  thread_local std::vector<Piece> pieces;
  pieces.clear();
  trace(0, point, point[0], pieces);
  for (const Piece& piece : pieces) {
    if (piece.from <= point[0] && point[0] <= piece.to) return piece.material;
  }
  return kNoMaterial;
}

bool are_apart(const Box& a, const Box& b) {
  for (int k = 0; k < 3; ++k) {
    if (a.high[k] < b.low[k] || b.high[k] < a.low[k]) return true;
  }
  return false;
}

Blame blame_for(const Object& object) {
  constexpr std::array kKinds{"box", "sphere", "cylinder", "polygon", "wire", "surface", "voxels"};
  const Box* const box = std::get_if<Box>(&object.shape);
  const bool is_sheet =
      box != nullptr && !std::ranges::equal(box->low, box->high, std::not_equal_to());
  return {object.origin, is_sheet ? "sheet" : kKinds.at(object.shape.index()), object.name};
}

Box bounds_of(const Object& object) {
  const Blame blame = blame_for(object);
  Box bounds{{kInfinity, kInfinity, kInfinity}, {-kInfinity, -kInfinity, -kInfinity}};
  const auto include = [&](const Point& point, const Point& reach = {}) {
    for (int a = 0; a < 3; ++a) {
      blame.require(std::isfinite(point[a]), "has a coordinate of {}", point[a]);
      bounds.low[a] = std::min(bounds.low[a], point[a] - reach[a]);
      bounds.high[a] = std::max(bounds.high[a], point[a] + reach[a]);
    }
  };
  std::visit(Overloaded{[&](const Box& box) { bounds = ordered(box); },
                        [&](const Sphere& sphere) {
                          blame.require_positive(sphere.radius, "radius");
                          include(sphere.center, {sphere.radius, sphere.radius, sphere.radius});
                        },
                        [&](const Cylinder& cylinder) {
                          blame.require_positive(cylinder.radius, "radius");
                          Point reach = difference(cylinder.to, cylinder.from);
                          const double square = dot(reach, reach);
                          blame.require(square > 0, "has no length");
                          for (double& part : reach)
                            part = cylinder.radius * std::sqrt(1 - part * part / square);
                          include(cylinder.from, reach);
                          include(cylinder.to, reach);
                        },
                        [&](const Prism& prism) {
                          blame.require_axis(prism.axis);
                          blame.require(prism.corners.size() >= 3, "needs three corners or more");
                          for (const auto& corner : prism.corners) {
                            Point point{};
                            for (int k = 0; k < 2; ++k)
                              point[plane_axes(prism.axis)[k]] = corner[k];
                            include(point);
                          }
                          bounds.low[prism.axis] = std::min(prism.low, prism.high);
                          bounds.high[prism.axis] = std::max(prism.low, prism.high);
                        },
                        [&](const Wire& wire) {
                          blame.require(wire.points.size() >= 2, "needs two points or more");
                          for (const Point& point : wire.points) include(point);
                        },
                        [&](const Surface& surface) {
                          blame.require(!surface.triangles.empty(), "has no triangles");
                          for (const auto& triangle : surface.triangles) {
                            for (const Point& point : triangle) include(point);
                          }
                        },
                        [&](const Voxels& voxels) {
                          include(voxels.box.low);
                          include(voxels.box.high);
                        }},
             object.shape);
  return bounds;
}

std::unique_ptr<Solid> make_solid(const Object& object, Materials& materials, const Point& slack) {
  const Blame blame = blame_for(object);
  Box bounds = bounds_of(object);
  for (int a = 0; a < 3; ++a) {
    if (bounds.high[a] - bounds.low[a] > slack[a]) continue;
    bounds.low[a] -= 3 * slack[a];
    bounds.high[a] += 3 * slack[a];
  }
  std::unique_ptr<Solid> solid;
  if (const auto* voxels = std::get_if<Voxels>(&object.shape)) {
    solid = make_voxels(*voxels, bounds, materials, blame);
  } else {
    const int material = materials.number(object.material, blame);
    if (const auto* sphere = std::get_if<Sphere>(&object.shape)) {
      solid = std::make_unique<Round>(sphere->center, sphere->center, sphere->radius, material);
    } else if (const auto* cylinder = std::get_if<Cylinder>(&object.shape)) {
      solid = std::make_unique<Round>(cylinder->from, cylinder->to, cylinder->radius, material);
    } else if (const auto* prism = std::get_if<Prism>(&object.shape)) {
      solid = std::make_unique<Extrusion>(*prism, material);
    } else if (const auto* surface = std::get_if<Surface>(&object.shape)) {
      solid = make_surface(*surface, bounds, material, blame);
    } else {
      solid = std::make_unique<Block>(material);
    }
    solid->has_metal = material == Materials::kMetal;
  }
  solid->bounds = bounds;
  solid->is_smooth = object.smooth;
  return solid;
}

}  // namespace undula::fdtd

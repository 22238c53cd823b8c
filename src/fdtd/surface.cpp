#include "fdtd/surface.hpp"

#include <algorithm>

#include "core/units.hpp"
#include "fdtd/grid.hpp"

namespace undula::fdtd {
namespace {

using Triangle = std::array<Point, 3>;

Box bounds_of(const Triangle& triangle) {
  Box box;
  for (int a = 0; a < 3; ++a)
    std::tie(box.low[a], box.high[a]) =
        std::minmax({triangle[0][a], triangle[1][a], triangle[2][a]});
  return box;
}

// A closed surface uses each side an even number of times.
void require_closed(const Surface& surface, const Blame& blame) {
  std::vector<std::pair<Point, Point>> sides;
  for (const Triangle& triangle : surface.triangles) {
    for (int k = 0; k < 3; ++k) {
      if (triangle[k] != triangle[(k + 1) % 3])
        sides.emplace_back(std::minmax(triangle[k], triangle[(k + 1) % 3]));
    }
  }
  std::ranges::sort(sides);
  for (size_t i = 0; i < sides.size(); i += 2) {
    if (i + 1 < sides.size() && sides[i] == sides[i + 1]) continue;
    const Point& point = sides[i].first;
    blame.require(false, "is not closed, so it has no inside: it has a loose edge at ({}, {}, {})",
                  with_unit(point[0], "m"), with_unit(point[1], "m"), with_unit(point[2], "m"));
  }
}

// For each axis the triangles are sorted into bins by their shadows along it.
class SurfaceSolid final : public Solid {
 public:
  SurfaceSolid(const Surface& surface, const Box& box, int material)
      : triangles_(surface.triangles),
        material_(material),
        side_(std::clamp(static_cast<int>(std::sqrt(triangles_.size())), 1, 1024)) {
    bounds = box;
    // Long triangles are in many bins, so that fewer bins may have to do.
    while (side_ > 1 && entries() > 64 * triangles_.size()) side_ /= 2;
    for (int axis = 0; axis < 3; ++axis) {
      bins_[axis].resize(size_t{1} * side_ * side_);
      for (size_t i = 0; i < triangles_.size(); ++i) {
        any_bin(axis, bounds_of(triangles_[i]), [&](size_t bin) {
          bins_[axis][bin].push_back(static_cast<std::uint32_t>(i));
          return false;
        });
      }
    }
  }

  Cover cover(const Box& box) const override {
    const bool is_cut = any_bin(2, box, [&](size_t bin) {
      return std::ranges::any_of(bins_[2][bin],
                                 [&](std::uint32_t i) { return may_touch(triangles_[i], box); });
    });
    return is_cut ? Cover{kAllAxes, material_} : Cover{0, material_at(middle_of(box))};
  }

  // Overlapping shells add up if the triangles' corners turn the same way in all of them.
  void trace(int axis, const Point& point, double /*end*/,
             std::vector<Piece>& pieces) const override {
    thread_local std::vector<std::pair<double, int>> crossings;
    crossings.clear();
    int balance = 0;
    any_bin(axis, {point, point}, [&](size_t bin) {
      for (const std::uint32_t i : bins_[axis][bin]) {
        if (const auto crossing = cross(triangles_[i], axis, point))
          balance += crossings.emplace_back(*crossing).second;
      }
      return true;
    });
    std::ranges::sort(crossings);
    int depth = 0;
    for (size_t i = 0; i + 1 < crossings.size(); ++i) {
      depth += crossings[i].second;
      if (balance == 0 ? depth != 0 : i % 2 == 0)
        pieces.push_back({crossings[i].first, crossings[i + 1].first, material_});
    }
  }

 private:
  int bin_along(int axis, double place) const {
    const double share = (place - bounds.low[axis]) / (bounds.high[axis] - bounds.low[axis]);
    return static_cast<int>(std::clamp(share * side_, 0.0, side_ - 1.0));
  }

  size_t entries() const {
    size_t count = 0;
    for (const Triangle& triangle : triangles_) {
      const Box box = bounds_of(triangle);
      const auto width = [&](int a) {
        return size_t{1} + bin_along(a, box.high[a]) - bin_along(a, box.low[a]);
      };
      count += width(0) * width(1) + width(1) * width(2) + width(2) * width(0);
    }
    return count;
  }

  template <class Test>
  bool any_bin(int axis, const Box& box, const Test& test) const {
    const int u = (axis + 1) % 3;
    const int v = (axis + 2) % 3;
    for (int j = bin_along(v, box.low[v]); j <= bin_along(v, box.high[v]); ++j) {
      for (int i = bin_along(u, box.low[u]); i <= bin_along(u, box.high[u]); ++i) {
        if (test(size_t{1} * j * side_ + i)) return true;
      }
    }
    return false;
  }

  static bool may_touch(const Triangle& t, const Box& box) {
    if (are_apart(bounds_of(t), box)) return false;
    double offset = 0;
    double reach = 0;
    for (int a = 0; a < 3; ++a) {
      const int u = (a + 1) % 3;
      const int v = (a + 2) % 3;
      const double normal =
          (t[1][u] - t[0][u]) * (t[2][v] - t[0][v]) - (t[1][v] - t[0][v]) * (t[2][u] - t[0][u]);
      offset += normal * ((box.low[a] + box.high[a]) / 2 - t[0][a]);
      reach += std::abs(normal) * (box.high[a] - box.low[a]) / 2;
    }
    return std::abs(offset) <= reach;
  }

  // Where, and which way. Two triangles compute the same area for the side that they share, and a
  // line right through it is given to one of them, so none slips between.
  static std::optional<std::pair<double, int>> cross(const Triangle& t, int axis,
                                                     const Point& point) {
    const int u = (axis + 1) % 3;
    const int v = (axis + 2) % 3;
    int turn = 0;
    double whole = 0;
    double place = 0;
    for (int k = 0; k < 3; ++k) {
      const Point& p = t[(k + 1) % 3];
      const Point& q = t[(k + 2) % 3];
      const double area =
          (p[u] - point[u]) * (q[v] - point[v]) - (p[v] - point[v]) * (q[u] - point[u]);
      const double lean = area != 0 ? area : p[v] != q[v] ? p[v] - q[v] : q[u] - p[u];
      const int sign = lean > 0 ? 1 : -1;
      if (lean == 0 || (k > 0 && sign != turn)) return std::nullopt;
      turn = sign;
      whole += area;
      place += area * (t[k][axis] - t[0][axis]);
    }
    return std::pair{t[0][axis] + (whole == 0 ? 0 : place / whole), turn};
  }

  const std::vector<Triangle>& triangles_;
  int material_;
  int side_;
  std::array<std::vector<std::vector<std::uint32_t>>, 3> bins_;
};

}  // namespace

std::unique_ptr<Solid> make_surface(const Surface& surface, const Box& bounds, int material,
                                    const Blame& blame) {
  require_closed(surface, blame);
  return std::make_unique<SurfaceSolid>(surface, bounds, material);
}

}  // namespace undula::fdtd

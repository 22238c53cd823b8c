#include "fdtd/thin_parts.hpp"

#include "core/units.hpp"

namespace undula::fdtd {

Gap::Gap(const Grid& grid, const Box& given, int along, const Blame& blame) : axis(along) {
  blame.require_axis(axis);
  const Cells lines = grid.snapped(grid.clipped(given, blame));
  std::array<std::vector<Weighted>, 3> parts;
  for (int a = 0; a < 3; ++a) {
    const Axis& own = grid.axes[a];
    const double low = own.lines[lines.low[a]];
    const double high = own.lines[lines.high[a]];
    blame.require(!own.is_in_absorber(low) && !own.is_in_absorber(high),
                  "lies in the absorber along {}, which leaves {} to {} free", kAxisNames[a],
                  with_unit(own.inner_end(0), "m"), with_unit(own.inner_end(1), "m"));
    blame.require(a != axis || own.is_flat() || high > low,
                  "is shorter than a cell along {}; lengthen it or add mesh lines", kAxisNames[a]);
    parts[a] =
        high > low ? own.overlaps(low, high, a == axis) : std::vector<Weighted>{{lines.low[a], 1}};
    if (a == axis) length = own.is_flat() ? 1 : high - low;
    for (Weighted& part : parts[a]) part.weight /= a != axis && high > low ? high - low : 1;
  }
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  Cells{{}, {std::ssize(parts[0]), std::ssize(parts[1]), std::ssize(parts[2])}}.for_each(
      [&](const Index3& n) {
        const Index3 at{parts[0][n[0]].index, parts[1][n[1]].index, parts[2][n[2]].index};
        if (!grid.is_free(axis, at)) return;
        edges.push_back({at, parts[axis][n[axis]].weight,
                         parts[u][n[u]].weight * parts[v][n[v]].weight,
                         grid.axes[u].span(at[u], false) * grid.axes[v].span(at[v], false)});
      });
}

// An admittance Y is a conductivity Y length / area, and a series circuit is a pole:
//   L dI/dt + R I + Q / C = V.
void add_lumped(const Lumped& lumped, const Blame& blame, const Grid& grid, Materials& materials,
                Raster& raster) {
  const double r = lumped.resistance;
  const double l = lumped.inductance;
  const double c = lumped.capacitance;
  blame.require_not_negative(r, "resistance");
  blame.require_not_negative(l, "inductance");
  blame.require_not_negative(c, "capacitance");
  blame.require(r + l + c > 0, "needs a resistance, an inductance or a capacitance");
  const bool is_chain = lumped.series && (l > 0 || (r > 0 && c > 0));
  Pole pole{0, 0, kVacuumPermittivity * l};
  if (is_chain) pole = {c > 0 ? kVacuumPermittivity / c : 0, kVacuumPermittivity * r, pole.inertia};
  const int substance = is_chain || l > 0 ? materials.add({.poles = {pole}}) : kNoMaterial;
  const Gap gap(grid, lumped.box, lumped.axis, blame);
  bool is_open = false;
  for (const Gap::Edge& edge : gap.edges) {
    const double shape = gap.length * edge.share / edge.area;
    raster.change(gap.axis, edge.at, [&](Medium& medium) {
      if (medium.open == 0) return;
      is_open = true;
      // Where metal takes part of the edge, its voltage is over the rest.
      const double own = shape * medium.open;
      if (substance != kNoMaterial) medium.add_poles(substance, own);
      if (is_chain) return;
      if (r > 0) medium.loss += own / r;
      medium.constant += own * c / kVacuumPermittivity;
    });
  }
  blame.require(raster.ranks().any(is_open), "lies inside metal, which shorts it");
}

// From node to node, it takes the step that strays least from the straight line.
void add_wire(const Object& object, const Grid& grid, Raster& raster) {
  const Blame blame = blame_for(object);
  const std::vector<Point>& points = std::get<Wire>(object.shape).points;
  const auto node = [&](const Point& point) {
    return grid.snapped(grid.clipped({point, point}, blame)).low;
  };
  int64_t laid = 0;
  const auto lay = [&](int axis, const Index3& at) {
    raster.change(axis, at, [](Medium& medium) { medium = {.open = 0}; });
    ++laid;
  };
  for (size_t i = 0; i + 1 < points.size(); ++i) {
    const Index3 from = node(points[i]);
    const Index3 to = node(points[i + 1]);
    for (Index3 at = from; at != to;) {
      std::pair<double, int> soonest{2, 0};
      for (int a = 0; a < 3; ++a) {
        if (at[a] == to[a]) continue;
        const Axis& axis = grid.axes[a];
        const double middle = axis.position(to[a] > at[a] ? at[a] : at[a] - 1, true);
        soonest = std::min(
            soonest,
            {(middle - axis.lines[from[a]]) / (axis.lines[to[a]] - axis.lines[from[a]]), a});
      }
      const int a = soonest.second;
      if (to[a] < at[a]) --at[a];
      lay(a, at);
      if (to[a] > from[a]) ++at[a];
    }
  }
  blame.require(laid > 0, "is shorter than a cell; lengthen it or add mesh lines");
}

// An edge conducts by the share of its cell's width that the sheet covers.
void add_conducting_sheet(const Solid& sheet, int material,
                          std::span<const std::unique_ptr<Solid>> later, const Grid& grid,
                          const Materials& materials, Raster& raster) {
  constexpr int kPoints = 4;
  int normal = 0;
  for (int a = 0; a < 3; ++a) {
    if (!grid.axes[a].is_flat() &&
        sheet.bounds.high[a] - sheet.bounds.low[a] < 8 * grid.axes[a].tolerance)
      normal = a;
  }
  const auto covers = [&](Point point) {
    if (sheet.material_at(point) == kNoMaterial) return false;
    return std::ranges::none_of(later, [&](const auto& solid) {
      const auto is_there = [&](double shift) {
        Point beside = point;
        beside[normal] += shift * grid.axes[normal].tolerance;
        return solid->material_at(beside) != kNoMaterial;
      };
      return is_there(-1) && is_there(1);
    });
  };
  Cells cells = grid.snapped(sheet.bounds).grown(1).within(grid.all());
  const int64_t plane = grid.snapped(sheet.bounds).low[normal];
  for (const int along : {(normal + 1) % 3, (normal + 2) % 3}) {
    const int across = 3 - normal - along;
    const Axis& other = grid.axes[across];
    cells.along(normal, plane, plane + 1).for_each([&](const Index3& at) {
      Point point = grid.position(along, at);
      double share = 0;
      for (int k = 0; k < kPoints; ++k) {
        point[across] = std::lerp(other.position(at[across] - 1, true),
                                  other.position(at[across], true), (k + 0.5) / kPoints);
        if (other.is_periodic() && point[across] < other.lines.front())
          point[across] += other.length();
        share += covers(point) ? 1.0 / kPoints : 0;
      }
      if (share == 0) return;
      // Sheets that meet or overlap are one sheet.
      const double whole = 1 / grid.axes[normal].span(plane, false);
      raster.change(along, at, [&](Medium& medium) {
        const auto part = std::ranges::find(medium.parts, material, &Medium::Part::substance);
        const double weight =
            std::min(share * whole, whole - (part == medium.parts.end() ? 0 : part->weight));
        medium.loss += weight * materials[material].conductivity[0];
        medium.add_poles(material, weight);
      });
    });
  }
}

}  // namespace undula::fdtd

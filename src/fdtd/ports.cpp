#include "fdtd/ports.hpp"

#include "core/units.hpp"
#include "fdtd/thin_parts.hpp"

namespace undula::fdtd {
namespace {

// The tap with its weights times a function of the place.
WeightedTap shaped(WeightedTap weighted, const std::function<double(const Point&)>& shape) {
  const auto& places = weighted.tap.places;
  size_t i = 0;
  weighted.tap.points().for_each([&](const Index3& n) {
    weighted.weights[i++] *= shape({places[0][n[0]], places[1][n[1]], places[2][n[2]]});
  });
  return weighted;
}

WeightedTap times(const WeightedTap& weighted, double factor) {
  return shaped(weighted, [factor](const Point& /*place*/) { return factor; });
}

}  // namespace

Band port_band(const Scene& scene) {
  const Blame blame(scene.ports.front().origin, "a port");
  blame.require(!scene.port_frequencies.empty(), "needs the scene's port frequencies");
  for (const double frequency : scene.port_frequencies)
    blame.require_positive(frequency, "frequency");
  const auto [low, high] = std::ranges::minmax(scene.port_frequencies);
  return {low, high};
}

// In a waveguide it keeps away from the cutoff, where energy lingers.
Waveform port_waveform(const Scene& scene) {
  const auto [low, high] = port_band(scene);
  const bool has_cutoff = std::ranges::contains(scene.ports, Port::Kind::waveguide, &Port::kind);
  const double middle = (low + high) / 2;
  return {.frequency = middle,
          .bandwidth = has_cutoff ? std::max(0.8 * (high - low), 0.1 * middle)
                                  : std::max(high - low, middle)};
}

PortOnGrid::PortOnGrid(const Port& port, size_t number, const Grid& grid, Materials& materials,
                       Raster& raster)
    : port(port),
      name(port.name.empty() ? fmt::format("port{}", number + 1) : port.name),
      grid_(grid),
      materials_(materials),
      blame_(port.origin, "port", name) {
  blame_.require_axis(port.axis);
  blame_.require(std::abs(port.sign) == 1 && std::abs(port.strip_sign) == 1,
                 "needs signs of 1 or -1");
  blame_.require_positive(port.impedance, "impedance");
  lines_ = grid.snapped(grid.clipped(port.box, blame_));
  port.kind == Port::Kind::lumped ? lay_lumped(materials, raster) : lay_line(raster);
}

Drive PortOnGrid::drive(const Waveform& waveform, double step) const {
  if (port.kind == Port::Kind::lumped)
    return voltage_drive(generator(), waveform, blame_, grid_, step);
  Drive drive = plain_drive(waveform, step);
  for (const Density& part : feed_) add_density(drive, part.component, part.at, part.value, step);
  return drive;
}

void PortOnGrid::lay_lumped(Materials& materials, Raster& raster) {
  blame_.require(!port.reference, "is lumped, and has no line to move its reference plane along");
  add_load(generator(), blame_, grid_, materials, raster);
  Meter& voltage = meters.emplace_back();
  for (const Gap::Edge& edge : Gap(grid_, port.box, port.axis, blame_).edges) {
    blame_.require(!raster.holds(edge.at) || raster.medium(port.axis, edge.at).open == 1,
                   "touches metal along its length; it should span the gap alone");
  }
  const Box box = cross_section(lines_);
  double across = 1;
  for (int a = 0; a < 3; ++a)
    across *= a != port.axis && box.high[a] > box.low[a] ? box.high[a] - box.low[a] : 1;
  voltage.push_back(times(quadrature(grid_, port.axis, box), -port.sign / across));
}

Box PortOnGrid::cross_section(const Cells& nodes) const {
  Box box;
  for (int a = 0; a < 3; ++a) {
    const bool is_along = a == port.axis && port.kind != Port::Kind::lumped;
    box.low[a] = grid_.axes[a].lines[nodes.low[a]];
    box.high[a] = is_along ? box.low[a] : grid_.axes[a].lines[nodes.high[a]];
  }
  return box;
}

void PortOnGrid::lay_line(const Raster& raster) {
  const Axis& axis = grid_.axes[port.axis];
  // The feed keeps a cell away from the absorber.
  lines_.low[port.axis] = std::max<int64_t>(lines_.low[port.axis], axis.absorbers[0] + 1);
  lines_.high[port.axis] = std::min(lines_.high[port.axis], axis.cells() - axis.absorbers[1] - 1);
  blame_.require(lines_.extent(port.axis) > kPlanes,
                 "spans {} cells along {} outside the absorber, and needs {} or more",
                 lines_.extent(port.axis), kAxisNames[port.axis], kPlanes + 1);
  const int64_t front = port.sign > 0 ? lines_.high[port.axis] : lines_.low[port.axis];
  for (int k = 0; k < kPlanes; ++k)
    planes[k] = port.sign * axis.lines[front - port.sign * (kPlanes - k)];
  const Box given = ordered(port.box);
  reference =
      port.sign * port.reference.value_or((port.sign > 0 ? given.high : given.low)[port.axis]);
  blame_.require(std::isfinite(reference), "needs a finite reference plane");
  if (port.kind == Port::Kind::microstrip) return lay_microstrip(raster);
  port.kind == Port::Kind::coaxial ? lay_coaxial(raster) : lay_waveguide();
}

// The current towards the device, through some nodes. At a magnetic wall the loop is closed by the
// wall itself.
Meter PortOnGrid::loop_around(const Cells& nodes) const {
  Box around = cross_section(nodes);
  for (const int a : {(port.axis + 1) % 3, (port.axis + 2) % 3}) {
    around.low[a] = grid_.axes[a].position(nodes.low[a] - 1, true);
    around.high[a] = grid_.axes[a].position(nodes.high[a], true);
  }
  Meter loop;
  for (const int k : {1, 2}) {
    const int a = (port.axis + k) % 3;
    for (const int side : {0, 1}) {
      if (grid_.axes[a].is_flat()) continue;
      Box edge = around;
      edge.low[a] = edge.high[a] = side == 0 ? around.low[a] : around.high[a];
      loop.push_back(times(quadrature(grid_, 3 + (3 - port.axis - a), edge),
                           port.sign * (k == 1 ? 1 : -1) * (side == 1 ? 1 : -1)));
    }
  }
  return loop;
}

void PortOnGrid::lay_microstrip(const Raster& raster) {
  const int up = port.strip_axis;
  blame_.require_axis(up);
  blame_.require(up != port.axis, "has its strip along the way that it runs");
  blame_.require(lines_.extent(up) > 0, "is thinner than a cell between ground and strip");
  const int across = 3 - up - port.axis;
  const int64_t level = port.strip_sign > 0 ? lines_.high[up] : lines_.low[up];
  Cells strip = lines_.along(up, level, level);
  const auto conducts = [&](Index3 at) {
    at[port.axis] = lines_.low[port.axis];
    const Medium medium = raster.shared_medium(port.axis, at);
    const double width = grid_.axes[up].span(at[up], false);
    return grid_.is_free(port.axis, at) &&
           (medium.open == 0 || medium.loss * kVacuumImpedance * width > 10 ||
            std::ranges::any_of(medium.parts, [&](const Medium::Part& part) {
              return part.weight * width > 0.1 && materials_[part.substance].is_sheet;
            }));
  };
  Index3 middle = strip.low;
  middle[across] = (strip.low[across] + strip.high[across]) / 2;
  blame_.require(conducts(middle),
                 "finds no strip at {} = {}; draw it as an object that runs on into the absorber",
                 kAxisNames[up], with_unit(grid_.axes[up].lines[level], "m"));
  for (Index3 at = middle; at[up] += port.strip_sign, conducts(at);)
    (port.strip_sign > 0 ? strip.high : strip.low)[up] = at[up];
  const Meter voltage{times(
      quadrature(grid_, up, cross_section(lines_.along(across, middle[across], middle[across]))),
      -port.strip_sign)};
  const Box under = cross_section(lines_);
  const double width =
      under.high[across] > under.low[across] ? under.high[across] - under.low[across] : 1;
  repeat(voltage, loop_around(strip),
         {times(quadrature(grid_, up, under), 2 * port.strip_sign / (port.impedance * width))});
}

void PortOnGrid::lay_coaxial(const Raster& raster) {
  const int u = (port.axis + 1) % 3;
  const int v = (port.axis + 2) % 3;
  const Box given = ordered(port.box);
  const Point centre = middle_of(given);
  Index3 middle = grid_.snapped({centre, centre}).low;
  middle[port.axis] = lines_.low[port.axis];
  const auto is_metal = [&](const Index3& at) {
    return raster.shared_medium(port.axis, at).open == 0;
  };
  blame_.require(is_metal(middle),
                 "finds no inner conductor in its middle; draw the cable as objects that run on "
                 "into the absorber");
  Cells core{middle, middle};
  for (const int a : {u, v}) {
    for (Index3 at = middle; ++at[a] <= lines_.high[a] && is_metal(at);) core.high[a] = at[a];
    for (Index3 at = middle; --at[a] >= lines_.low[a] && is_metal(at);) core.low[a] = at[a];
  }
  for (const int i : {-1, 1}) {
    for (const int j : {-1, 1}) {
      Index3 corner = middle;
      corner[u] = (i < 0 ? core.low : core.high)[u];
      corner[v] = (j < 0 ? core.low : core.high)[v];
      Index3 beyond = corner;
      beyond[u] += i;
      beyond[v] += j;
      blame_.require(!is_metal(beyond),
                     "has too thin a dielectric for its cells; refine the mesh across it");
    }
  }
  // Edges in metal add nothing, so the path may run from the middle to beyond the shield's face.
  Cells radius{middle, middle};
  radius.high[u] = std::min(lines_.high[u] + 1, grid_.axes[u].cells());
  const double reach = (given.high[u] - given.low[u]) / 2;
  Meter feed;
  for (const int a : {u, v}) {
    feed.push_back(shaped(quadrature(grid_, a, cross_section(lines_)), [&](const Point& place) {
      const double square = std::pow(place[u] - centre[u], 2) + std::pow(place[v] - centre[v], 2);
      return square == 0 || square > reach * reach
                 ? 0
                 : -(place[a] - centre[a]) / (kPi * square * port.impedance);
    }));
  }
  repeat({quadrature(grid_, u, cross_section(radius))}, loop_around(core), feed);
}

// With e the mode's field, of norm 1:  V = integral of E . e,  I = integral of H . (n x e).
void PortOnGrid::lay_waveguide() {
  const Box box = cross_section(lines_);
  std::array sides{(port.axis + 1) % 3, (port.axis + 2) % 3};
  const auto width = [&](int a) { return box.high[a] - box.low[a]; };
  if (width(sides[1]) > width(sides[0])) std::swap(sides[0], sides[1]);
  blame_.require(
      std::min(port.mode[0], port.mode[1]) >= 0 && std::max(port.mode[0], port.mode[1]) > 0,
      "has no mode TE{}{}", port.mode[0], port.mode[1]);
  std::array<double, 2> numbers{};
  for (int k = 0; k < 2; ++k) {
    blame_.require(port.mode[k] == 0 || 2 * port.mode[k] <= lines_.extent(sides[k]),
                   "has too few cells along {} for its mode", kAxisNames[sides[k]]);
    numbers[k] = port.mode[k] == 0 ? 0 : port.mode[k] * kPi / width(sides[k]);
  }
  const auto field = [&](int k, const Point& place) {
    const auto angle = [&](int j) { return numbers[j] * (place[sides[j]] - box.low[sides[j]]); };
    return (k == 0 ? -1 : 1) * numbers[1 - k] * std::cos(angle(k)) * std::sin(angle(1 - k));
  };
  double square = 0;
  for (int k = 0; k < 2; ++k) {
    for (const double part : shaped(quadrature(grid_, sides[k], box), [&](const Point& place) {
                               return std::pow(field(k, place), 2);
                             }).weights)
      square += part;
  }
  Meter voltage;
  Meter current;
  Meter feed;
  for (int k = 0; k < 2; ++k) {
    if (numbers[1 - k] == 0) continue;
    const auto mode = [&](const Point& place) { return field(k, place) / std::sqrt(square); };
    voltage.push_back(shaped(quadrature(grid_, sides[k], box), mode));
    current.push_back(times(shaped(quadrature(grid_, 3 + sides[1 - k], box), mode),
                            sides[k] == (port.axis + 1) % 3 ? port.sign : -port.sign));
    feed.push_back(times(voltage.back(), -2 / kVacuumImpedance));
  }
  repeat(voltage, current, feed);
}

void PortOnGrid::repeat(const Meter& voltage, const Meter& current, const Meter& feed) {
  const auto add = [&](Meter meter, double place) {
    for (WeightedTap& part : meter) part.tap.places[port.axis] = {port.sign * place};
    meters.push_back(std::move(meter));
  };
  for (const double plane : planes) add(voltage, plane);
  for (int k = 0; k + 1 < kPlanes; ++k) add(current, (planes[k] + planes[k + 1]) / 2);
  for (const auto& [tap, weights] : feed) {
    size_t i = 0;
    tap.points().for_each([&, &tap = tap, &weights = weights](const Index3& n) {
      Index3 at;
      double volume = 1;
      for (int a = 0; a < 3; ++a) {
        const Axis& axis = grid_.axes[a];
        const bool half = is_half(tap.component, a);
        const double place = tap.places[a][n[a]];
        at[a] = a == port.axis ? (port.sign > 0 ? lines_.low : lines_.high)[a]
                : half         ? axis.stencil(place, true)[0].index
                               : axis.nearest_line(place);
        volume *= axis.span(at[a], half);
      }
      if (const double weight = weights[i++]; weight != 0 && grid_.is_free(tap.component, at))
        feed_.push_back({tap.component, at, weight / volume});
    });
  }
}

}  // namespace undula::fdtd

#include "io/gprmax/geometry.hpp"

#include <fmt/format.h>

#include <cmath>
#include <undula/device.hpp>

#include "core/units.hpp"

namespace undula::io::gprmax {
namespace {

constexpr unsigned kFaces = 1 << 12;
constexpr unsigned kWholeCell = 2 * kFaces - 1;

// Edge `side` of the four along an axis lies this far from its cell's first corner.
Index3 shifted(Index3 at, int axis, int side, int sign) {
  at[(axis + 1) % 3] += sign * (side & 1);
  at[(axis + 2) % 3] += sign * (side >> 1);
  return at;
}

std::array<int, 2> plane_axes(int normal) { return {normal == 0 ? 1 : 0, normal == 2 ? 1 : 2}; }

}  // namespace

std::int64_t rounded(double number) {
  return static_cast<std::int64_t>(
      std::copysign(std::ceil(std::min(std::abs(number), 1e15) - 0.5), number));
}

Geometry::Geometry(const Command& domain, const Command& sizes) {
  domain.require_words({3});
  sizes.require_words({3});
  double nodes = 1;
  for (int a = 0; a < 3; ++a) {
    spacing[a] = sizes.number(a);
    sizes.require(spacing[a] > 0, "needs positive sizes");
    cells[a] = rounded(domain.number(a) / spacing[a]);
    domain.require(cells[a] > 0, "needs a cell or more along each axis");
    domain.require(cells[a] > 1 || flat_axis < 0, "is one cell thick along two axes");
    if (cells[a] == 1) flat_axis = a;
    nodes *= static_cast<double>(cells[a] + 1);
  }
  const auto memory = static_cast<double>(Device("cpu").info().memory_bytes);
  domain.require(60 * nodes < memory, "of {} cells needs {} to build, and the host has {}",
                 fmt::join(cells, " x "), with_unit(60 * nodes, "B"), with_unit(memory, "B"));
  solid_.resize(static_cast<size_t>(nodes));
  fixed_.resize(solid_.size());
  edges_.fill(solid_);
}

Index3 Geometry::steps(const Command& command, std::size_t first) const {
  Index3 at;
  for (int a = 0; a < 3; ++a) at[a] = rounded(command.number(first + a) / spacing[a]);
  return at;
}

Index3 Geometry::node(const Command& command, std::size_t first) const {
  const Index3 at = steps(command, first);
  for (int a = 0; a < 3; ++a)
    command.require(0 <= at[a] && at[a] <= cells[a], "has {} = {}, outside the domain", "xyz"[a],
                    command.words[first + a]);
  return at;
}

Point Geometry::place(const Index3& at) const {
  return {at[0] * spacing[0], at[1] * spacing[1], at[2] * spacing[2]};
}

int Geometry::material(const Command& command, std::size_t i) const {
  command.require(i < command.words.size(), "has too few values");
  const auto found = numbers_.find(command.words[i]);
  command.require(found != numbers_.end(), "is of \"{}\", which no #material defines",
                  command.words[i]);
  return found->second;
}

void Geometry::add_material(const Command& command) {
  command.require_words({5});
  command.require(numbers_.emplace(command.words[4], materials.size()).second,
                  "defines \"{}\" again", command.words[4]);
  command.require(command.number(0) >= 1 && command.number(2) >= 1,
                  "needs a permittivity and a permeability of 1 or more");
  const auto all = [&](size_t i) {
    return Point{command.number(i), command.number(i), command.number(i)};
  };
  if (command.words[1] == "inf") {
    numbers_[command.words[4]] = kMetal;
    return;
  }
  materials.push_back({.name = "",
                       .permittivity = all(0),
                       .permeability = all(2),
                       .conductivity = all(1),
                       .magnetic_conductivity = all(3),
                       .origin = command.origin});
  names.push_back(command.words[4]);
}

void Geometry::add_poles(const Command& command) {
  const size_t each = command.name.ends_with("lorentz") ? 3 : 2;
  const size_t first_name = 1 + each * command.count(0);
  material(command, first_name);
  for (size_t i = first_name; i < command.words.size(); ++i) {
    const int own = material(command, i);
    command.require(own > kFreeSpace, "cannot change \"{}\"", command.words[i]);
    materials[own].poles.clear();
    for (size_t k = 1; k < first_name; k += each) {
      const double x = command.number(k);
      const double y = command.number(k + 1);
      materials[own].poles.push_back(
          each == 3 ? fdtd::Pole::lorentz(x, 2 * kPi * y, 2 * command.number(k + 2))
          : command.name.ends_with("debye") ? fdtd::Pole::debye(x, y)
                                            : fdtd::Pole::drude(2 * kPi * x, y));
    }
  }
}

// One material, with or without y or n for smoothing; or one for each axis.
Geometry::Fill Geometry::fill(const Command& command, std::size_t first) const {
  command.require_words({first + 1, first + 2, first + 3});
  if (command.words.size() == first + 3)
    return {{material(command, first), material(command, first + 1), material(command, first + 2)},
            false};
  const int own = material(command, first);
  const bool is_asked =
      command.words.size() == first + 1 || command.choice(first + 1, {"n", "y"}) == 1;
  return {{own, own, own}, is_asked && own != kMetal && materials[own].poles.empty()};
}

void Geometry::fix_edge(int axis, const Index3& at, int material) {
  edges_[axis][number(at)] = material;
  for (int side = 0; side < 4; ++side) {
    const Index3 cell = shifted(at, axis, side, -1);
    if (std::ranges::min(cell) >= 0) fixed_[number(cell)] |= 1 << (4 * axis + side);
  }
}

void Geometry::fix_face(int normal, const Index3& at, const Fill& fill) {
  for (const int along : plane_axes(normal)) {
    Index3 other = at;
    ++other[3 - normal - along];
    for (const Index3& edge : {at, other}) fix_edge(along, edge, fill.materials[along]);
  }
}

void Geometry::fill_cell(const Index3& at, const Fill& fill) {
  solid_[number(at)] = fill.materials[0];
  fixed_[number(at)] = fill.smooth ? 0 : kWholeCell;
  for (int a = 0; a < 3 && !fill.smooth; ++a) {
    for (int side = 0; side < 4; ++side)
      edges_[a][number(shifted(at, a, side, 1))] = fill.materials[a];
    Index3 next = at;
    ++next[a];
    edges_[3 + a][number(at)] = edges_[3 + a][number(next)] = fill.materials[a];
  }
}

void Geometry::fill_where(const Cells& box, int normal, const Fill& fill,
                          const std::function<bool(const Point&)>& is_inside) {
  const bool is_flat = normal >= 0 && box.extent(normal) == 0;
  Cells domain{{}, cells};
  if (is_flat) ++domain.high[normal];
  (is_flat ? box.along(normal, box.low[normal], box.low[normal] + 1) : box)
      .within(domain)
      .for_each([&](const Index3& at) {
        Point middle = place(at);
        for (int a = 0; a < 3; ++a) middle[a] += spacing[a] / 2;
        if (is_inside(middle)) is_flat ? fix_face(normal, at, fill) : fill_cell(at, fill);
      });
}

Cells Geometry::around(const Point& one, const Point& other, double reach) const {
  Cells box;
  for (int a = 0; a < 3; ++a) {
    box.low[a] = rounded((std::min(one[a], other[a]) - reach) / spacing[a]) - 1;
    box.high[a] = rounded((std::max(one[a], other[a]) + reach) / spacing[a]) + 1;
  }
  return box;
}

void Geometry::add_object(const Command& command) {
  const std::string& name = command.name;
  if (name == "triangle") return add_triangle(command);
  if (name == "cylinder") return add_cylinder(command);
  if (name == "cylindrical_sector") return add_sector(command);
  if (name == "sphere") {
    const Point centre = place(steps(command, 0));
    const double radius = command.number(3);
    command.require(radius > 0, "needs a positive radius");
    return fill_where(around(centre, centre, radius), -1, fill(command, 4), [&](const Point& p) {
      return std::hypot(p[0] - centre[0], p[1] - centre[1], p[2] - centre[2]) <= radius;
    });
  }
  if (name != "box" && name != "plate" && name != "edge") return;
  const Cells box{node(command, 0), node(command, 3)};
  std::vector<int> flat;
  for (int a = 0; a < 3; ++a) {
    command.require(box.low[a] <= box.high[a], "needs its lower corner first");
    if (box.extent(a) == 0) flat.push_back(a);
  }
  const auto everywhere = [](const Point& /*middle*/) { return true; };
  if (name == "box") {
    command.require(flat.empty(), "is thinner than a cell; a sheet is a #plate");
    return fill_where(box, -1, fill(command, 6), everywhere);
  }
  if (name == "plate") {
    command.require_words({7, 8});
    command.require(flat.size() == 1, "must be flat along just one axis");
    Fill own{};
    own.materials[plane_axes(flat[0])[0]] = material(command, 6);
    own.materials[plane_axes(flat[0])[1]] = material(command, command.words.size() - 1);
    return fill_where(box, flat[0], own, everywhere);
  }
  command.require_words({7});
  command.require(flat.size() == 2, "must run along one axis, for a cell or more");
  const int axis = 3 - flat[0] - flat[1];
  for (Index3 at = box.low; at[axis] < box.high[axis]; ++at[axis])
    fix_edge(axis, at, material(command, 6));
}

void Geometry::add_triangle(const Command& command) {
  const std::array corners{node(command, 0), node(command, 3), node(command, 6)};
  int normal = 0;
  while (normal < 3 &&
         (corners[0][normal] != corners[1][normal] || corners[0][normal] != corners[2][normal]))
    ++normal;
  command.require(normal < 3, "must lie in a plane of x, y or z");
  command.require(command.number(9) >= 0, "needs a thickness of 0 or more");
  Cells box;
  for (int a = 0; a < 3; ++a)
    std::tie(box.low[a], box.high[a]) = std::minmax({corners[0][a], corners[1][a], corners[2][a]});
  box.high[normal] += rounded(command.number(9) / spacing[normal]);
  const std::array<int, 2> plane = plane_axes(normal);
  fill_where(box, normal, fill(command, 10), [&](const Point& middle) {
    // In half cells the sums are exact, so a middle that is on a side is always left out.
    int turns = 0;
    for (int k = 0; k < 3; ++k) {
      const auto side = [&](int j) {
        return corners[(k + 1) % 3][plane[j]] - corners[k][plane[j]];
      };
      const auto way = [&](int j) {
        return std::llround(2 * middle[plane[j]] / spacing[plane[j]]) - 2 * corners[k][plane[j]];
      };
      const int64_t area = side(0) * way(1) - side(1) * way(0);
      turns += area > 0 ? 1 : area < 0 ? -1 : 0;
    }
    return std::abs(turns) == 3;
  });
}

void Geometry::add_cylinder(const Command& command) {
  const Point from = place(steps(command, 0));
  const Point to = place(steps(command, 3));
  const double radius = command.number(6);
  command.require(radius > 0, "needs a positive radius");
  const double length = std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
  command.require(length > 0, "is shorter than a cell");
  fill_where(around(from, to, radius), -1, fill(command, 7), [&](const Point& middle) {
    double along = 0;
    double square = 0;
    for (int a = 0; a < 3; ++a) {
      along += (middle[a] - from[a]) * (to[a] - from[a]) / length;
      square += std::pow(middle[a] - from[a], 2);
    }
    return 0 <= along && along <= length && square - along * along <= radius * radius;
  });
}

void Geometry::add_sector(const Command& command) {
  const int normal = command.axis(0);
  const std::array<int, 2> plane = plane_axes(normal);
  Point centre{};
  for (int k = 0; k < 2; ++k)
    centre[plane[k]] =
        static_cast<double>(rounded(command.number(1 + k) / spacing[plane[k]])) * spacing[plane[k]];
  const double radius = command.number(5);
  const double start = command.number(6);
  const double sweep = command.number(7);
  command.require(radius > 0 && command.number(4) >= command.number(3),
                  "needs a positive radius, and its lower end first");
  command.require(0 <= start && start < 360 && 0 < sweep && sweep < 360,
                  "needs angles from 0 up to 360 degrees");
  const int64_t level = rounded(command.number(3) / spacing[normal]);
  const Cells box =
      around(centre, centre, radius)
          .along(normal, level,
                 level + rounded((command.number(4) - command.number(3)) / spacing[normal]));
  fill_where(box, normal, fill(command, 8), [&](const Point& middle) {
    const double u = middle[plane[0]] - centre[plane[0]];
    const double v = middle[plane[1]] - centre[plane[1]];
    return std::hypot(u, v) <= radius &&
           std::fmod(std::atan2(v, u) * 180 / kPi - start + 720 + 1e-7, 360) < sweep;
  });
}

int Geometry::mean_of(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  const auto [found, is_new] = means_.try_emplace(numbers, materials.size());
  if (!is_new) return found->second;
  fdtd::Material mean{.name = "", .permittivity = {}, .permeability = {}};
  std::vector<std::string> parts;
  for (const int number : numbers) {
    const int own = std::max(number, kFreeSpace);
    for (const auto member :
         {&fdtd::Material::permittivity, &fdtd::Material::permeability,
          &fdtd::Material::conductivity, &fdtd::Material::magnetic_conductivity}) {
      for (int a = 0; a < 3; ++a)
        (mean.*member)[a] += (materials[own].*member)[a] / static_cast<double>(numbers.size());
    }
    parts.push_back(names[own]);
  }
  materials.push_back(mean);
  names.push_back(fmt::format("{}", fmt::join(parts, "+")));
  return found->second;
}

void Geometry::average() {
  Cells{{}, cells}.for_each([&](const Index3& at) {
    for (int component = 0; component < 6; ++component) {
      const int a = component % 3;
      const int count = component < 3 ? 4 : 2;
      std::array<int, 4> around{};
      bool is_fixed = false;
      for (int side = 0; side < count; ++side) {
        Index3 cell = component < 3 ? shifted(at, a, side, -1) : at;
        if (component >= 3) cell[a] -= side;
        for (int64_t& i : cell) i = std::max<int64_t>(i, 0);
        around[side] = solid_[number(cell)];
        is_fixed |= (fixed_[number(cell)] & (component < 3 ? 1U << (4 * a + side) : kFaces)) != 0;
      }
      if (is_fixed) continue;
      const bool is_one = std::count(around.begin(), around.begin() + count, around[0]) == count;
      edges_[component][number(at)] =
          is_one ? around[0] : mean_of({around.begin(), around.begin() + count});
    }
  });
}

void Geometry::change_edge(int axis, const Index3& at,
                           const std::function<void(fdtd::Material&)>& how) {
  std::int32_t& own = edges_[axis][number(at)];
  fdtd::Material changed = materials[std::max(own, kFreeSpace)];
  how(changed);
  own = static_cast<std::int32_t>(materials.size());
  materials.push_back(changed);
  names.emplace_back("source");
}

std::shared_ptr<const fdtd::EdgeMaterials> Geometry::edge_materials() const {
  auto all = std::make_shared<fdtd::EdgeMaterials>();
  Cells nodes{{}, {cells[0] + 1, cells[1] + 1, cells[2] + 1}};
  if (flat_axis >= 0) nodes.high[flat_axis] = 1;
  for (int c = 0; c < 6; ++c) {
    (*all)[c].reserve(nodes.count());
    // In 2D only E along the flat axis, and H across it, are ever driven.
    const int from = flat_axis < 0        ? c
                     : c < 3              ? flat_axis
                     : c % 3 == flat_axis ? 3 + (c + 1) % 3
                                          : c;
    nodes.for_each([&](const Index3& at) { (*all)[c].push_back(on_edge(from, at)); });
  }
  return all;
}

}  // namespace undula::io::gprmax

#include "fdtd/subpixel.hpp"

#include <numeric>

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

// Cells that differ only by rounding should have one medium.
double coarse(double number) { return static_cast<float>(number); }

double snapped_share(double share) { return share < 0.01 ? 0 : share > 0.999 ? 1 : coarse(share); }

void add(Shares& shares, int material, double share) {
  const auto found = std::ranges::find(shares, material, &std::pair<int, double>::first);
  found == shares.end() ? void(shares.emplace_back(material, share)) : void(found->second += share);
}

}  // namespace

Layers Layers::within(const Box& box) const {
  Layers seen{ground};
  for (const Solid* solid : solids) {
    if (are_apart(solid->bounds, box)) continue;
    const Cover cover = solid->cover(box);
    if (cover.varies != 0) {
      seen.solids.push_back(solid);
      seen.varies |= cover.varies;
    } else if (cover.material != kNoMaterial) {
      seen = {cover.material};
    }
  }
  return seen;
}

int Layers::material_at(const Point& point) const {
  for (auto solid = solids.rbegin(); solid != solids.rend(); ++solid) {
    if (const int material = (*solid)->material_at(point); material != kNoMaterial) return material;
  }
  return ground;
}

bool Layers::has_metal() const {
  return ground == Materials::kMetal || std::ranges::any_of(solids, &Solid::has_metal);
}

bool Layers::is_smooth() const { return std::ranges::all_of(solids, &Solid::is_smooth); }

Box Subpixel::reach(const Cells& cells) const {
  Box box = grid_.domain();
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid_.axes[a];
    // The two ends of a periodic axis see each other.
    if (axis.is_periodic() && (cells.low[a] == 0 || cells.high[a] == axis.cells())) continue;
    box.low[a] = folded(a, axis.position(cells.low[a] - 1, true));
    box.high[a] = folded(a, axis.position(cells.high[a], false) + 2 * axis.tolerance);
  }
  return box;
}

double Subpixel::folded(int a, double place) const {
  const Axis& axis = grid_.axes[a];
  if (axis.is_flat()) return axis.lines[0];
  if (axis.is_periodic() && place < axis.lines.front()) return place + axis.length();
  if (axis.is_periodic() && place > axis.lines.back()) return place - axis.length();
  return std::clamp(place, axis.lines.front(), axis.lines.back());
}

double Subpixel::sample_place(int a, int64_t i, bool half) const {
  const Axis& axis = grid_.axes[a];
  if (axis.is_flat()) return axis.lines[0];
  return std::min(axis.position(i, half) + axis.tolerance, axis.lines.back() - axis.tolerance);
}

const std::vector<Piece>& Subpixel::paint(const Layers& layers, int axis, const Point& point,
                                          double end) {
  painted_ = {{point[axis], end, layers.ground}};
  traced_.clear();
  for (const Solid* solid : layers.solids) solid->trace(axis, point, end, traced_);
  for (Piece over : traced_) {
    over = {std::max(over.from, point[axis]), std::min(over.to, end), over.material};
    if (over.to <= over.from) continue;
    next_.clear();
    for (const Piece& under : painted_) {
      if (under.from < over.from)
        next_.push_back({under.from, std::min(under.to, over.from), under.material});
    }
    next_.push_back(over);
    for (const Piece& under : painted_) {
      if (under.to > over.to)
        next_.push_back({std::max(under.from, over.to), under.to, under.material});
    }
    std::swap(painted_, next_);
  }
  return painted_;
}

double Subpixel::metal_share(const Layers& layers, int axis, const Point& point, double end) {
  if (end <= point[axis]) return layers.material_at(point) == Materials::kMetal ? 1 : 0;
  double length = 0;
  for (const Piece& piece : paint(layers, axis, point, end))
    length += piece.material == Materials::kMetal ? piece.to - piece.from : 0;
  return length / (end - point[axis]);
}

// Metal includes its surface, so lines are traced just beside the edge, on all four sides.
double Subpixel::open_length(const Layers& layers, int axis, const Index3& at) {
  double metal = 0;
  for (int side = 0; side < 4 && metal < 1; ++side) {
    Point point;
    for (int k = 0; k < 3; ++k) {
      const int a = (axis + k) % 3;
      const double shift = k == 0 ? 0 : (side & k) == 0 ? -1 : 1;
      point[a] = folded(a, grid_.axes[a].position(at[a], false) + shift * grid_.axes[a].tolerance);
    }
    metal = std::max(
        metal, metal_share(layers, axis, point, grid_.axes[axis].position(at[axis] + 1, false)));
  }
  if (conformal_ && layers.is_smooth()) return snapped_share(1 - metal);
  return metal >= 0.5 - 1e-6 ? 0 : 1;
}

// Faraday's law goes round the open part of a face (Dey and Mittra, 1997). A face that is small for
// its edges would need a short step, and is counted as larger: by Cauchy and Schwarz, cubic cells
// are stable if it is 4/3 of the step's square times the mean of its edges.
double Subpixel::open_area(const Layers& layers, int axis, const Index3& at) {
  constexpr int kLines = 12;
  double sum = 0;
  double weights = 0;
  double shortest = 1;
  for (int side = 0; side < 4; ++side) {
    const auto [along, edge] = edge_of_face(axis, at, side);
    const double open = open_length(layers, along, edge);
    const Axis& across = grid_.axes[3 - axis - along];
    const double weight =
        across.is_flat() ? 0 : std::pow(across.span(at[3 - axis - along], true), -2);
    sum += weight * open;
    weights += weight;
    shortest = std::min(shortest, open);
  }
  if (sum == 0 || shortest == 1) return 1;
  // Of the two ways to trace, the one that crosses the surface more squarely is exact sooner.
  std::pair<double, double> best{2, 0};
  for (const int along : {(axis + 1) % 3, (axis + 2) % 3}) {
    const int across = 3 - axis - along;
    const Axis& other = grid_.axes[across];
    std::pair<double, double> found{grid_.axes[along].is_flat() ? 1.5 : 0, 0};
    double before = -1;
    for (int line = 0; line < kLines; ++line) {
      double metal = 0;
      for (const double shift : {-1, 1}) {
        Point point;
        point[axis] = folded(
            axis, grid_.axes[axis].position(at[axis], false) + shift * grid_.axes[axis].tolerance);
        point[along] = grid_.axes[along].position(at[along], false);
        point[across] = std::lerp(other.position(at[across], false),
                                  other.position(at[across] + 1, false), (line + 0.5) / kLines);
        metal = std::max(metal, metal_share(layers, along, point,
                                            grid_.axes[along].position(at[along] + 1, false)));
      }
      if (before >= 0) found.first = std::max(found.first, std::abs(metal - before));
      found.second += metal / kLines;
      before = metal;
    }
    best = std::min(best, found);
  }
  return std::max(snapped_share(1 - best.second),
                  coarse(4.0 / 3 * kConformalStep * kConformalStep * sum / weights));
}

// The box may be a thin face or edge, which is traced on both sides. Lines that cross surfaces more
// often are trusted more.
Subpixel::Survey Subpixel::survey(const Layers& layers, const Box& box) {
  constexpr int kLines = 4;
  std::array<Shares, 3> by_axis;
  Survey found;
  const auto varies = [&](int a) {
    return (layers.varies >> a & 1) != 0 && box.high[a] > box.low[a];
  };
  const auto is_thin = [&](int a) {
    return box.high[a] - box.low[a] < 8 * grid_.axes[a].tolerance;
  };
  const auto lines_across = [&](int a) { return !varies(a) ? 1 : is_thin(a) ? 2 : kLines; };
  for (int a = 0; a < 3; ++a) {
    if (!varies(a) || is_thin(a)) continue;
    const std::array across{(a + 1) % 3, (a + 2) % 3};
    const std::array lines{lines_across(across[0]), lines_across(across[1])};
    const double weight = 1 / ((box.high[a] - box.low[a]) * lines[0] * lines[1]);
    for (int n = 0; n < lines[0] * lines[1]; ++n) {
      Point point = box.low;
      point[across[0]] =
          std::lerp(box.low[across[0]], box.high[across[0]], (n % lines[0] + 0.5) / lines[0]);
      const int row = n / lines[0];
      point[across[1]] = std::lerp(box.low[across[1]], box.high[across[1]], (row + 0.5) / lines[1]);
      for (int before = kNoMaterial; const Piece& piece : paint(layers, a, point, box.high[a])) {
        if (piece.material == Materials::kMetal ||
            piece.to - piece.from < 8 * grid_.axes[a].tolerance)
          continue;
        add(by_axis[a], piece.material, (piece.to - piece.from) * weight);
        if (before != kNoMaterial && before != piece.material) found.facing[a] += weight;
        before = piece.material;
      }
    }
  }
  const double square =
      std::inner_product(found.facing.begin(), found.facing.end(), found.facing.begin(), 0.0);
  double total = 0;
  for (int a = 0; a < 3; ++a) {
    found.facing[a] = square > 0 ? found.facing[a] * found.facing[a] / square : 0;
    const double trust = square > 0 ? found.facing[a] : 1;
    for (const auto& [material, share] : by_axis[a]) {
      if (trust > 0) add(found.shares, material, trust * share);
      total += trust * share;
    }
  }
  for (auto& entry : found.shares) entry.second /= total;
  return found;
}

// What runs along a surface feels the mean permittivity of the face that its flux passes through,
// and what crosses it the mean of the inverse along its edge (Mohammadi, Nadgaran and Agio, 2005).
// The surface's area as seen along each axis gives its normal.
Medium Subpixel::averaged(const Layers& all, int component, const Box& box, int at_centre) {
  const Layers layers = all.within(box);
  const Field field = component / 3;
  const int own = component % 3;
  const Survey whole = survey(layers, box);
  if (whole.shares.size() < 2) {
    const int only = whole.shares.empty() ? layers.ground : whole.shares[0].first;
    return Medium::of(materials_, only == Materials::kMetal ? Materials::kVacuum : only, component);
  }
  const double facing = whole.facing[own];
  // Where surfaces lie along the axes, or metal is in the way, the whole box serves.
  const auto within = [&](int flat_axes) {
    if (facing == 0 || facing == 1) return whole.shares;
    Box part = box;
    for (int a = 0; a < 3; ++a) {
      if ((flat_axes >> a & 1) == 0 || grid_.axes[a].is_flat()) continue;
      part.low[a] = middle_of(box)[a] - 2 * grid_.axes[a].tolerance;
      part.high[a] = middle_of(box)[a] + 2 * grid_.axes[a].tolerance;
    }
    const Shares shares = survey(layers, part).shares;
    return shares.empty() ? whole.shares : shares;
  };
  Medium along{0, 0};
  for (const auto& [material, share] : within(1 << own)) {
    along.constant += share * materials_[material].constant(field)[own];
    along.loss += share * materials_[material].loss(field)[own];
    if (field == kElectric && !materials_[material].poles.empty()) along.add_poles(material, share);
  }
  Medium inverse{0, 0};
  for (const auto& [material, share] : within(kAllAxes ^ 1 << own)) {
    const double constant = materials_[material].constant(field)[own];
    inverse.constant += share / constant;
    inverse.loss += share * materials_[material].loss(field)[own] / (constant * constant);
    if (field == kElectric && !materials_[material].poles.empty())
      inverse.add_poles(material, share / (constant * constant));
  }
  // A mean with something that carries a current, within a cell's transit time, has resonances
  // and paths that neither side has.
  const double width =
      std::max({box.high[0] - box.low[0], box.high[1] - box.low[1], box.high[2] - box.low[2]});
  const bool conducts =
      field == kElectric && std::ranges::any_of(whole.shares, [&](const auto& entry) {
        const Substance& substance = materials_[entry.first];
        return substance.conductivity[own] * kVacuumImpedance * width >
                   10 * std::sqrt(substance.permittivity[own]) ||
               (facing > 0 && std::ranges::any_of(substance.poles, [](const Pole& pole) {
                  return pole.inertia > 0;
                }));
      });
  if (conducts)
    return Medium::of(
        materials_, at_centre == Materials::kMetal ? whole.shares[0].first : at_centre, component);
  // Losses and poles are taken to first order.
  const double constant = 1 / (facing * inverse.constant + (1 - facing) / along.constant);
  const double tangential = (1 - facing) * std::pow(constant / along.constant, 2);
  const double normal = facing * constant * constant;
  Medium medium{coarse(constant), coarse(tangential * along.loss + normal * inverse.loss)};
  for (const Medium::Part& part : along.parts)
    medium.add_poles(part.substance, tangential * part.weight);
  for (const Medium::Part& part : inverse.parts)
    medium.add_poles(part.substance, normal * part.weight);
  return medium;
}

// The box of the first line of a periodic axis has a part at each end.
Medium Subpixel::smoothed(const Layers& layers, int component, const Index3& at, int a, Box box) {
  if (a == 3) {
    Point centre;
    for (int k = 0; k < 3; ++k) centre[k] = sample_place(k, at[k], is_half(component, k));
    return averaged(layers, component, box, layers.material_at(centre));
  }
  const Axis& axis = grid_.axes[a];
  const bool half = is_half(component, a);
  const double low = half ? axis.position(at[a], false) : axis.position(at[a] - 1, true);
  box.low[a] = std::max(low, axis.lines.front());
  box.high[a] = half ? axis.position(at[a] + 1, false) : axis.position(at[a], true);
  Medium medium = smoothed(layers, component, at, a + 1, box);
  if (low >= axis.lines.front()) return medium;
  const double share = (axis.lines.front() - low) / (box.high[a] - low);
  box.low[a] = low + axis.length();
  box.high[a] = axis.lines.back();
  const Medium wrapped = smoothed(layers, component, at, a + 1, box);
  medium.constant = a == component % 3
                        ? 1 / std::lerp(1 / medium.constant, 1 / wrapped.constant, share)
                        : std::lerp(medium.constant, wrapped.constant, share);
  medium.loss = std::lerp(medium.loss, wrapped.loss, share);
  for (Medium::Part& part : medium.parts) part.weight *= static_cast<float>(1 - share);
  for (const Medium::Part& part : wrapped.parts)
    medium.add_poles(part.substance, part.weight * share);
  return medium;
}

Medium Subpixel::medium(const Layers& layers, int component, const Index3& at) {
  const bool is_electric = component < 3;
  double open = 1;
  if (layers.has_metal() && (is_electric || (conformal_ && layers.is_smooth()))) {
    open = is_electric ? open_length(layers, component, at) : open_area(layers, component - 3, at);
  }
  Medium medium;
  if (open > 0 && (is_electric || is_magnetic_)) {
    Point centre;
    for (int a = 0; a < 3; ++a) centre[a] = sample_place(a, at[a], is_half(component, a));
    medium = layers.is_smooth() ? smoothed(layers, component, at, 0, {})
                                : Medium::of(materials_, layers.material_at(centre), component);
  }
  medium.open = open;
  return medium;
}

}  // namespace undula::fdtd

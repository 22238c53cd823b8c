#include "fdtd/subpixel.hpp"

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

// Cells that differ only by rounding should have one medium.
double coarse(double number) { return static_cast<float>(number); }

double snapped_share(double share) { return share < 0.01 ? 0 : share > 0.999 ? 1 : coarse(share); }

// Shares of a box, by material.
using Shares = std::vector<std::pair<int, double>>;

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

bool Layers::has_metal() const { return ground == Materials::kMetal || std::ranges::any_of(solids, &Solid::has_metal); }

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

const std::vector<Piece>& Subpixel::paint(const Layers& layers, int axis, const Point& point, double end) {
  painted_ = {{point[axis], end, layers.ground}};
  traced_.clear();
  for (const Solid* solid : layers.solids) solid->trace(axis, point, end, traced_);
  for (Piece over : traced_) {
    over = {std::max(over.from, point[axis]), std::min(over.to, end), over.material};
    if (over.to <= over.from) continue;
    next_.clear();
    for (const Piece& under : painted_) {
      if (under.from < over.from) next_.push_back({under.from, std::min(under.to, over.from), under.material});
    }
    next_.push_back(over);
    for (const Piece& under : painted_) {
      if (under.to > over.to) next_.push_back({std::max(under.from, over.to), under.to, under.material});
    }
    std::swap(painted_, next_);
  }
  return painted_;
}

double Subpixel::metal_share(const Layers& layers, int axis, const Point& point, double end) {
  if (end <= point[axis]) return layers.material_at(point) == Materials::kMetal ? 1 : 0;
  double length = 0;
  for (const Piece& piece : paint(layers, axis, point, end)) length += piece.material == Materials::kMetal ? piece.to - piece.from : 0;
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
    metal = std::max(metal, metal_share(layers, axis, point, grid_.axes[axis].position(at[axis] + 1, false)));
  }
  if (conformal_ && layers.is_smooth()) return snapped_share(1 - metal);
  return metal >= 0.5 - 1e-6 ? 0 : 1;
}

// Faraday's law goes round the open part of a face (Dey and Mittra, 1997). A face that is small for
// its edges would need a short step, and is counted as larger.
double Subpixel::open_area(const Layers& layers, int axis, const Index3& at) {
  constexpr int kLines = 12;
  double longest = 0;
  double shortest = 1;
  for (int side = 0; side < 4; ++side) {
    Index3 edge = at;
    edge[(axis + 2 - side / 2) % 3] += side % 2;
    const double open = open_length(layers, (axis + 1 + side / 2) % 3, edge);
    longest = std::max(longest, open);
    shortest = std::min(shortest, open);
  }
  if (longest == 0 || shortest == 1) return 1;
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
        point[axis] = folded(axis, grid_.axes[axis].position(at[axis], false) + shift * grid_.axes[axis].tolerance);
        point[along] = grid_.axes[along].position(at[along], false);
        point[across] = std::lerp(other.position(at[across], false), other.position(at[across] + 1, false), (line + 0.5) / kLines);
        metal = std::max(metal, metal_share(layers, along, point, grid_.axes[along].position(at[along] + 1, false)));
      }
      if (before >= 0) found.first = std::max(found.first, std::abs(metal - before));
      found.second += metal / kLines;
      before = metal;
    }
    best = std::min(best, found);
  }
  return std::max(snapped_share(1 - best.second), coarse(kConformalStep * kConformalStep * longest));
}

// Along a surface the mean permittivity holds, and across it the mean of its inverse (Kottke,
// Farjadpour and Johnson, 2008). The surface's area as seen along each axis gives its normal.
Medium Subpixel::averaged(const Layers& all, int component, const Box& box, int at_centre) {
  constexpr int kLines = 4;
  const Layers layers = all.within(box);
  const Field field = component / 3;
  const int own = component % 3;
  std::array<Shares, 3> by_axis;
  Point normal{};
  for (int a = 0; a < 3; ++a) {
    const double length = box.high[a] - box.low[a];
    if ((layers.varies >> a & 1) == 0 || length == 0) continue;
    const std::array across{(a + 1) % 3, (a + 2) % 3};
    const auto lines = [&](int k) { return (layers.varies >> across[k] & 1) != 0 && box.high[across[k]] > box.low[across[k]] ? kLines : 1; };
    for (int n = 0; n < lines(0) * lines(1); ++n) {
      Point point = box.low;
      point[across[0]] = std::lerp(box.low[across[0]], box.high[across[0]], (n % lines(0) + 0.5) / lines(0));
      point[across[1]] = std::lerp(box.low[across[1]], box.high[across[1]], (n / lines(0) + 0.5) / lines(1));
      const double weight = 1 / (length * lines(0) * lines(1));
      for (int before = kNoMaterial; const Piece& piece : paint(layers, a, point, box.high[a])) {
        if (piece.material == Materials::kMetal || piece.to - piece.from < 8 * grid_.axes[a].tolerance) continue;
        add(by_axis[a], piece.material, (piece.to - piece.from) * weight);
        if (before != kNoMaterial && before != piece.material) normal[a] += weight;
        before = piece.material;
      }
    }
  }
  const double square = normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2];
  Shares shares;
  double total = 0;
  for (int a = 0; a < 3; ++a) {
    const double trust = square > 0 ? normal[a] * normal[a] / square : 1;
    for (const auto& [material, share] : by_axis[a]) {
      if (trust > 0) add(shares, material, trust * share);
      total += trust * share;
    }
  }
  if (shares.size() < 2) {
    const int only = shares.empty() ? layers.ground : shares[0].first;
    return Medium::of(materials_, only == Materials::kMetal ? Materials::kVacuum : only, component);
  }
  const double facing = square > 0 ? normal[own] * normal[own] / square : 0;
  Medium along{0, 0};
  double inverse = 0;
  double inverse_loss = 0;
  bool conducts = false;
  for (const auto& [material, part] : shares) {
    const double share = part / total;
    const Substance& substance = materials_[material];
    const double constant = substance.constant(field)[own];
    const double loss = substance.loss(field)[own];
    along.constant += share * constant;
    along.loss += share * loss;
    inverse += share / constant;
    inverse_loss += share * loss / (constant * constant);
    if (field == kMagnetic) continue;
    if (!substance.poles.empty()) along.add_poles(material, share);
    // A mean with something that carries a current, within a cell's transit time, has resonances
    // and paths that neither side has.
    const double width = std::max({box.high[0] - box.low[0], box.high[1] - box.low[1], box.high[2] - box.low[2]});
    conducts |= loss * kVacuumImpedance * width > 10 * std::sqrt(constant) ||
                (facing > 0 && std::ranges::any_of(substance.poles, [](const Pole& pole) { return pole.inertia > 0; }));
  }
  if (conducts) return Medium::of(materials_, at_centre == Materials::kMetal ? shares[0].first : at_centre, component);
  // Losses and poles are taken to first order.
  const double constant = 1 / (facing * inverse + (1 - facing) / along.constant);
  const double tangential = (1 - facing) * std::pow(constant / along.constant, 2);
  Medium medium{coarse(constant), coarse(tangential * along.loss + facing * constant * constant * inverse_loss)};
  for (const Medium::Part& part : along.parts) {
    const double ratio = constant / materials_[part.substance].permittivity[own];
    medium.add_poles(part.substance, part.weight * (tangential + facing * ratio * ratio));
  }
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
  medium.constant = a == component % 3 ? 1 / std::lerp(1 / medium.constant, 1 / wrapped.constant, share) : std::lerp(medium.constant, wrapped.constant, share);
  medium.loss = std::lerp(medium.loss, wrapped.loss, share);
  for (Medium::Part& part : medium.parts) part.weight *= static_cast<float>(1 - share);
  for (const Medium::Part& part : wrapped.parts) medium.add_poles(part.substance, part.weight * share);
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
    medium = layers.is_smooth() ? smoothed(layers, component, at, 0, {}) : Medium::of(materials_, layers.material_at(centre), component);
  }
  medium.open = open;
  return medium;
}

}  // namespace undula::fdtd

#include <set>

#include "core/units.hpp"
#include "fdtd/meshing.hpp"
#include "fdtd/solids.hpp"

namespace undula::fdtd {
namespace {

// Which line stays, of two that are too close.
enum Rank : int { kInterface, kMetalEdge, kRequired };

// No larger cells between two places.
struct Limit {
  double low, high, cell;
};

class Mesher {
 public:
  Mesher(const Scene& scene, const Materials& materials, int axis)
      : mesh_(scene.mesh),
        materials_(materials),
        axis_(axis),
        low_(mesh_.domain.low[axis]),
        high_(mesh_.domain.high[axis]) {
    const Blame blame(mesh_.origin, "the background");
    limit(low_, high_,
          std::min((high_ - low_) / 4, cell_in(materials.number(scene.background, blame))));
    if (mesh_.cell[axis] > 0) limit(low_, high_, mesh_.cell[axis]);
    blame.require((high_ - low_) / cell_at(low_) < kMostCellsAlongAxis,
                  "would need more than {} cells along {}; are the units right?",
                  kMostCellsAlongAxis, kAxisNames[axis]);
    wish(low_, kRequired);
    wish(high_, kRequired);
    for (const Object& object : scene.objects) add(object);
    const auto add_ends = [&](const Box& box) {
      for (const double place : {box.low[axis], box.high[axis]}) wish(place, kRequired);
    };
    for (const Lumped& lumped : scene.lumped) add_ends(lumped.box);
    for (const Port& port : scene.ports) {
      add_ends(port.box);
      const Box box = ordered(port.box);
      const double extent = box.high[axis] - box.low[axis];
      if (port.kind != Port::Kind::lumped && extent > 0)
        limit(box.low[axis], box.high[axis], extent / (axis == port.axis ? 8 : 3));
    }
    keep_lines();
    make_room_for_absorbers(scene);
  }

  // Cells that must shrink to fill a short stretch become limits for their neighbours.
  std::vector<double> lines() {
    std::vector<double> all;
    for (int round = 0; round < 100; ++round) {
      all = {low_};
      for (auto next = std::next(fixed_.begin()); next != fixed_.end(); ++next) fill(all, *next);
      const size_t before = limits_.size();
      for (size_t i = 1; i + 1 < all.size(); ++i) {
        const auto [small, large] = std::minmax({all[i] - all[i - 1], all[i + 1] - all[i]});
        if (large > mesh_.grading * small)
          limit(all[i], all[i], std::min(small, 0.9 * cell_at(all[i])));
      }
      if (limits_.size() == before) break;
    }
    return all;
  }

 private:
  double cell_in(int material) const {
    return kLightSpeed / (mesh_.frequency * mesh_.cells_per_wavelength *
                          std::max(1.0, materials_[material].index(mesh_.frequency)));
  }

  void limit(double low, double high, double cell) { limits_.push_back({low, high, cell}); }

  void wish(double place, Rank rank) {
    if (low_ <= place && place <= high_) wishes_.emplace(rank, place);
  }

  // It grows a little slower than it may, since cells are rounded to fit.
  double cell_at(double place) const {
    const double slope = 0.85 * std::log(mesh_.grading);
    double cell = high_ - low_;
    for (const Limit& one : limits_)
      cell = std::min(cell, one.cell + slope * std::max({0.0, one.low - place, place - one.high}));
    return cell;
  }

  void add(const Object& object) {
    const Box bounds = bounds_of(object);
    const double low = bounds.low[axis_];
    const double high = bounds.high[axis_];
    const auto* voxels = std::get_if<Voxels>(&object.shape);
    if (voxels != nullptr) return add_voxels(*voxels, low, high, blame_for(object));
    const int material = materials_.number(object.material, blame_for(object));
    const bool conducts = material == Materials::kMetal || materials_[material].is_sheet;
    const bool is_flat = !std::ranges::equal(bounds.low, bounds.high, std::not_equal_to());
    std::vector<double> edges{low, high};
    bool is_curved = !std::holds_alternative<Box>(object.shape);
    if (const auto* wire = std::get_if<Wire>(&object.shape)) {
      for (const Point& point : wire->points) wish(point[axis_], kMetalEdge);
      is_curved = false;
    } else if (const auto* prism = std::get_if<Prism>(&object.shape)) {
      const int k = axis_ == 0 || (axis_ == 1 && prism->axis == 0) ? 0 : 1;
      is_curved = false;
      for (size_t i = 0; axis_ != prism->axis && i < prism->corners.size(); ++i) {
        const auto& p = prism->corners[i];
        const auto& q = prism->corners[(i + 1) % prism->corners.size()];
        if (p[k] == q[k]) edges.push_back(p[k]);
        is_curved |= p[0] != q[0] && p[1] != q[1];
      }
    } else if (const auto* cylinder = std::get_if<Cylinder>(&object.shape)) {
      is_curved = std::abs(cylinder->to[axis_] - cylinder->from[axis_]) < high - low;
    }
    if (high > low) {
      const double fewest = is_curved ? mesh_.cells_per_wavelength / 2 : conducts ? 0 : 3;
      limit(low, high, std::min(cell_in(material), (high - low) / fewest));
    }
    for (const double edge : edges) {
      wish(edge, high == low ? kRequired : conducts ? kMetalEdge : kInterface);
      // The field is singular at the edge of a sheet, which a coarse mesh makes too wide.
      if (conducts && is_flat && low_ < edge && edge < high_) sharp_.emplace_back(edge, high - low);
    }
  }

  void add_voxels(const Voxels& voxels, double low, double high, const Blame& blame) {
    double cell = cell_in(Materials::kVacuum);
    if (!voxels.permittivities.empty())
      cell /= std::sqrt(std::max(1.0F, std::ranges::max(voxels.permittivities)));
    for (const std::string& name : voxels.materials) {
      if (!name.empty()) cell = std::min(cell, cell_in(materials_.number(name, blame)));
    }
    limit(low, high, cell);
    for (const double edge : {low, high}) wish(edge, kInterface);
  }

  void keep_lines() {
    std::vector<Limit> fine;
    for (const auto& [edge, width] : sharp_)
      fine.push_back(
          {edge, edge, std::min(cell_at(edge) / 3, width > 0 ? width / 8 : high_ - low_)});
    limits_.append_range(fine);
    for (auto wished = wishes_.rbegin(); wished != wishes_.rend(); ++wished) {
      const auto [rank, place] = *wished;
      const double least = cell_at(place) * (rank == kRequired    ? 1e-6
                                             : rank == kMetalEdge ? 0.1
                                                                  : 0.5);
      const auto near = fixed_.lower_bound(place - least);
      if (near == fixed_.end() || *near > place + least) fixed_.insert(place);
    }
    // The ends of the domain stand for what is within rounding of them.
    fixed_.erase(fixed_.begin());
    fixed_.erase(std::prev(fixed_.end()));
    fixed_.insert({low_, high_});
  }

  // An absorber takes at most three fifths of the way to the first thing that it must not hold.
  void make_room_for_absorbers(const Scene& scene) {
    std::set<double> things{std::next(fixed_.begin()), std::prev(fixed_.end())};
    things.insert((low_ + high_) / 2);
    const auto add_ends = [&](const Box& box) {
      for (const double place : {box.low[axis_], box.high[axis_]}) {
        if (low_ < place && place < high_) things.insert(place);
      }
    };
    for (const Source& source : scene.sources)
      std::visit([&](const auto& kind) { add_ends(kind.box); }, source.kind);
    for (const Monitor& monitor : scene.monitors) {
      if (const auto* probe = std::get_if<Probe>(&monitor.kind)) add_ends({probe->at, probe->at});
      if (const auto* flux = std::get_if<Flux>(&monitor.kind)) add_ends(flux->box);
    }
    for (const int side : {0, 1}) {
      if (scene.boundaries.walls[axis_][side] != Wall::absorber) continue;
      const double room = 0.6 * (side == 0 ? *things.begin() - low_ : high_ - *things.rbegin());
      const double cell = room / std::max(1, scene.boundaries.absorber_cells[axis_][side]);
      side == 0 ? limit(low_, low_ + room, cell) : limit(high_ - room, high_, cell);
    }
  }

  // Adds lines up to `end`, each as many wished-for cells from the last.
  void fill(std::vector<double>& lines, double end) const {
    constexpr double kPiece = 0.125;
    std::vector<double> places{lines.back()};
    double cells = 0;
    while (places.back() < end) {
      const double piece = kPiece * cell_at(places.back());
      cells += kPiece * std::min(1.0, (end - places.back()) / piece);
      places.push_back(places.back() + piece);
      require(std::ssize(places) < 8 * kMostCellsAlongAxis,
              "the mesh would need more than {} cells along {}", kMostCellsAlongAxis,
              kAxisNames[axis_]);
    }
    const auto count = static_cast<int64_t>(std::ceil(cells - 1e-6));
    for (int64_t i = 1; i < count; ++i) {
      const double piece = cells / kPiece * static_cast<double>(i) / static_cast<double>(count);
      const auto whole = static_cast<size_t>(piece);
      lines.push_back(
          std::lerp(places[whole], places[whole + 1], piece - static_cast<double>(whole)));
    }
    lines.push_back(end);
  }

  const Mesh& mesh_;
  const Materials& materials_;
  int axis_;
  double low_, high_;
  std::vector<Limit> limits_;
  std::set<std::pair<Rank, double>> wishes_;
  std::vector<std::pair<double, double>> sharp_;  // Edges, and the widths of their sheets.
  std::set<double> fixed_;
};

}  // namespace

std::vector<double> automatic_lines(const Scene& scene, const Materials& materials, int axis) {
  return Mesher(scene, materials, axis).lines();
}

}  // namespace undula::fdtd

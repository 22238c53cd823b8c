#include "fdtd/slices.hpp"

#include "fdtd/output.hpp"
#include "fdtd/requests.hpp"

namespace undula::fdtd {
namespace {

// Each cell of the plane shows the mean of its four edges.
void write_slice(const Model& model, const std::string& name, const Slice& slice,
                 const Blame& blame, Sink& sink) {
  blame.require_axis(slice.axis);
  const Grid& grid = model.grid;
  Box plane = grid.domain();
  plane.low[slice.axis] = plane.high[slice.axis] = slice.position;
  const int64_t line = grid.snapped(grid.clipped(plane, blame)).low[slice.axis];
  Output output(sink, "slices/" + name, Precision::float32);
  Cells cells;
  for (int a = 0; a < 3; ++a) {
    cells =
        a == slice.axis ? cells.along(a, line, line + 1) : cells.along(a, 0, grid.axes[a].cells());
    std::vector<double> places;
    for (int64_t i = cells.low[a]; i < cells.high[a]; ++i)
      places.push_back(grid.axes[a].position(i, a != slice.axis));
    output.coordinates(std::string(1, kAxisNames[a]), "m", places);
  }
  Cells own = cells;
  const Slab& slab = model.slab;
  own.low[slab.axis] +=
      std::clamp<int64_t>(slab.first_owned - slab.plane_of(cells.low), 0, cells.extent(slab.axis));
  if (slab.ranks.rank + 1 < slab.ranks.size)
    own.high[slab.axis] -=
        std::clamp<int64_t>(slab.plane_of(cells.high) - slab.end_owned, 0, cells.extent(slab.axis));
  std::vector<double> permittivity;
  std::vector<double> conductivity;
  std::vector<double> metal;
  own.for_each([&](const Index3& at) {
    std::array<double, 3> sums{};
    for (int side = 0; side < 4; ++side) {
      const auto [along, edge] = edge_of_face(slice.axis, at, side);
      const Medium& medium = model.raster.medium(along, edge);
      Complex whole = medium.constant;
      for (const Medium::Part& part : medium.parts) {
        for (const Pole& pole : model.materials[part.substance].poles)
          whole +=
              double{part.weight} * susceptibility(pole, (model.band.low + model.band.high) / 2);
      }
      const bool is_sheet = std::ranges::any_of(medium.parts, [&](const Medium::Part& part) {
        return model.materials[part.substance].is_sheet;
      });
      const double open = is_sheet ? 0 : medium.open;
      sums = {sums[0] + open * whole.real(), sums[1] + open * medium.loss, sums[2] + open};
    }
    permittivity.push_back(sums[2] > 0 ? sums[0] / sums[2] : 1);
    conductivity.push_back(sums[2] > 0 ? sums[1] / sums[2] : 0);
    metal.push_back(1 - sums[2] / 4);
  });
  const auto put = [&](const char* quantity, const char* unit, std::vector<double>& values) {
    const auto whole =
        joined(slab, {cells.extent(0), cells.extent(1), cells.extent(2)}, 1, std::move(values));
    if (slab.ranks.rank == 0) output.put(quantity, unit, {"z", "y", "x"}, whole);
  };
  put("permittivity", "", permittivity);
  put("conductivity", "S/m", conductivity);
  put("metal", "", metal);
}

}  // namespace

void write_geometry(const Model& model, Sink& sink) {
  Output output(sink, "mesh");
  for (int a = 0; a < 3; ++a)
    output.coordinates(std::string(1, kAxisNames[a]), "m", model.grid.axes[a].lines);
  output.put("time_step", "s", {}, std::array{model.step});
  bool has_own = false;
  for (const Monitor& monitor : model.scene.monitors) {
    const auto* slice = std::get_if<Slice>(&monitor.kind);
    if (slice != nullptr) write_slice(model, monitor.name, *slice, blame_for(monitor), sink);
    has_own |= slice != nullptr;
  }
  const auto& axes = model.grid.axes;
  for (int a = 0; a < 3 && !has_own; ++a) {
    if (axes[a].is_flat() || std::ranges::none_of(axes, &Axis::is_flat))
      write_slice(model, std::string(1, kAxisNames[a]),
                  {a, (axes[a].lines.front() + axes[a].lines.back()) / 2}, {"", "a slice"}, sink);
  }
}

}  // namespace undula::fdtd

#include "fdtd/requests.hpp"

#include <set>

#include "core/units.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

constexpr int64_t kMostFrames = 1'000'000;

// Names become those of groups and files.
void check_name(const std::string& name, std::set<std::string>& taken, const Blame& blame) {
  const auto is_plain = [](unsigned char c) {
    return c >= ' ' && !std::string_view("/\\:").contains(static_cast<char>(c));
  };
  blame.require(
      !name.empty() && name.size() <= 100 && name[0] != '.' && std::ranges::all_of(name, is_plain),
      "needs a name of 1 to 100 characters, without / \\ : or a point at its start");
  blame.require(taken.insert(name).second, "has the name of another");
}

// The middles of the cells in a box.
std::vector<WeightedTap> field_taps(const Grid& grid, const std::optional<Box>& given,
                                    const Components& components, int stride, const Blame& blame) {
  const Box box = grid.clipped(given.value_or(grid.domain()), blame);
  blame.require(stride > 0, "needs a positive stride");
  blame.require(!components.empty(), "has no components");
  Tap tap;
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid.axes[a];
    for (int64_t i = 0, seen = 0; i < axis.cells() && box.high[a] > box.low[a]; ++i) {
      const double place = axis.position(i, true);
      if (box.low[a] <= place && place <= box.high[a] && seen++ % stride == 0)
        tap.places[a].push_back(place);
    }
    if (tap.places[a].empty()) tap.places[a] = {(box.low[a] + box.high[a]) / 2};
  }
  std::vector<WeightedTap> taps;
  for (const int component : std::set(components.begin(), components.end())) {
    blame.require(0 <= component && component < 6, "has no component {}", component);
    tap.component = component;
    taps.push_back({tap, {}});
  }
  return taps;
}

// On a mesh line and in their own places, E and H carry exactly the power that the steps conserve.
void add_face(const Grid& grid, Box face, int a, double place, double sign,
              std::vector<WeightedTap>& taps) {
  face.low[a] = face.high[a] = grid.axes[a].lines[grid.axes[a].nearest_line(place)];
  for (const int k : {1, 2}) {
    WeightedTap& electric = taps.emplace_back(quadrature(grid, (a + k) % 3, face));
    for (double& weight : electric.weights) weight *= k == 1 ? sign : -sign;
    taps.push_back({{3 + (a + 3 - k) % 3, electric.tap.places}, {}});
  }
}

// No power passes through a wall.
std::vector<WeightedTap> surface_taps(const Grid& grid, const Box& box, const Blame& blame) {
  std::vector<WeightedTap> taps;
  std::vector<int> thin;
  for (int a = 0; a < 3; ++a) {
    if (!grid.axes[a].is_flat() && box.low[a] == box.high[a]) thin.push_back(a);
  }
  blame.require(thin.size() <= 1, "must be a plane or a box, but is flat along two axes");
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid.axes[a];
    for (const int side : {0, 1}) {
      const double place = side == 0 ? box.low[a] : box.high[a];
      if (axis.is_flat() || (!thin.empty() && (a != thin[0] || side == 0))) continue;
      blame.require(!axis.is_in_absorber(place),
                    "has a face at {} = {} in the absorber, which leaves {} to {} free",
                    kAxisNames[a], with_unit(place, "m"), with_unit(axis.inner_end(0), "m"),
                    with_unit(axis.inner_end(1), "m"));
      const bool is_wall = !axis.is_periodic() && axis.nearest_line(place) == side * axis.cells();
      if (!is_wall || !thin.empty()) add_face(grid, box, a, place, side == 0 ? -1 : 1, taps);
    }
  }
  return taps;
}

std::vector<int64_t> snapshot_steps(const Model& model, const Snapshots& snapshots,
                                    const Blame& blame) {
  blame.require_not_negative(snapshots.interval, "interval");
  std::set<int64_t> steps;
  for (const double time : snapshots.times) {
    blame.require_not_negative(time, "time");
    blame.require(time / model.step < static_cast<double>(model.steps) + 0.5,
                  "asks for {}, but the run ends at {}", with_unit(time, "s"),
                  with_unit(model.step * static_cast<double>(model.steps), "s"));
    steps.insert(std::llround(time / model.step));
  }
  if (snapshots.interval > 0) {
    const int64_t every = std::llround(std::clamp(snapshots.interval / model.step, 1.0, 1e15));
    blame.require(every <= model.steps, "has an interval longer than the run");
    blame.require(model.steps / every <= kMostFrames, "would take {} frames, and the limit is {}",
                  model.steps / every, kMostFrames);
    for (int64_t step = every; step <= model.steps; step += every) steps.insert(step);
  }
  return {steps.begin(), steps.end()};
}

void check_frequencies(const Model& model, const Monitor& monitor,
                       const std::vector<double>& frequencies) {
  const Blame blame = blame_for(monitor);
  blame.require(!frequencies.empty(), "needs frequencies");
  for (const double frequency : frequencies) {
    blame.require_not_negative(frequency, "frequency");
    blame.require(frequency * model.step < 0.5, "asks for {}, which a time step of {} cannot carry",
                  with_unit(frequency, "Hz"), with_unit(model.step, "s"));
  }
  for (int run = 0; run < model.runs() && model.scene.timing.normalize; ++run) {
    if (!model.is_in_run(monitor, run)) continue;
    const Band band = band_of(model.first_drive(run).waveform, 1e-4);
    for (const double frequency : frequencies) {
      blame.require(band.low <= frequency && frequency <= band.high,
                    "asks for {}, where the first source is 80 dB down and cannot be divided by; "
                    "it covers {} to {}",
                    with_unit(frequency, "Hz"), with_unit(band.low, "Hz"),
                    with_unit(band.high, "Hz"));
    }
  }
}

void warn_of_materials_on(const Request& request, Model& model) {
  const Medium background =
      Medium::of(model.materials,
                 model.materials.number(model.scene.background, blame_for(*request.monitor)), 0);
  bool differs = false;
  for (size_t i = 0; i < request.taps.size(); i += 2) {
    const Tap& tap = request.taps[i].tap;
    std::array<std::vector<int64_t>, 3> indices;
    for (int a = 0; a < 3; ++a) {
      for (const double place : tap.places[a])
        indices[a].push_back(model.grid.axes[a].stencil(place, is_half(tap.component, a))[0].index);
    }
    tap.points().for_each([&](const Index3& n) {
      const Index3 at{indices[0][n[0]], indices[1][n[1]], indices[2][n[2]]};
      if (!model.raster.holds(at)) return;
      const Medium& medium = model.raster.medium(tap.component, at);
      differs |= medium.constant != background.constant || medium.loss != 0 || medium.open != 1 ||
                 medium.is_dispersive();
    });
  }
  if (model.slab.ranks.any(differs))
    model.warnings.push_back(
        blame_for(*request.monitor)
            .say("has a box that cuts through an object, so its pattern is approximate"));
}

// Samples every few steps lose nothing as long as no image of the sources' band falls on a
// frequency that is asked for. The choices divide into whole passes.
int64_t sampling_period(const Model& model, double highest) {
  double band = 0;
  for (const Drive& drive : model.drives) band = std::max(band, band_of(drive.waveform, 1e-5).high);
  const double most = 1 / (model.step * std::max(band + highest, 3 * highest));
  for (const int period : {120, 60, 48, 30, 24, 12, 6, 3, 2}) {
    if (period <= most && 16 * period <= std::max<int64_t>(model.steps, 96)) return period;
  }
  return 1;
}

}  // namespace

Blame blame_for(const Monitor& monitor) {
  constexpr std::array kKinds{"probe", "snapshot", "spectrum", "flux", "far field", "slice"};
  return {monitor.origin, kKinds.at(monitor.kind.index()), monitor.name};
}

Box radiating_box(const Model& model, const FarField& far, const Blame& blame) {
  const Grid& grid = model.grid;
  Cells lines = grid.snapped(grid.clipped(far.box.value_or(grid.domain()), blame));
  Box box;
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid.axes[a];
    blame.require(axis.walls[0] != Wall::periodic && axis.absorbers != std::array{0, 0},
                  "needs open space, but {} has no absorber", kAxisNames[a]);
    if (!far.box && axis.absorbers[0] > 0)
      lines.low[a] = std::min<int64_t>(axis.absorbers[0] + 1, axis.cells());
    if (!far.box && axis.absorbers[1] > 0)
      lines.high[a] = std::max<int64_t>(axis.cells() - axis.absorbers[1] - 1, 0);
    blame.require(lines.extent(a) > 0, "needs a box, but is flat along {}", kAxisNames[a]);
    box.low[a] = axis.lines[lines.low[a]];
    box.high[a] = axis.lines[lines.high[a]];
  }
  blame.require(!far.over_ground || grid.axes[2].walls[0] == Wall::pec,
                "is over ground, which needs a pec wall at the low end of z");
  return box;
}

Requests::Requests(Model& model) {
  const Grid& grid = model.grid;
  std::set<std::string> names;
  for (const PortOnGrid& port : model.ports)
    check_name(port.name, names, {port.port.origin, "port", port.name});
  names.clear();
  double highest = -1;
  if (!model.ports.empty()) highest = port_band(model.scene).high;
  for (const Monitor& monitor : model.scene.monitors) {
    const Blame blame = blame_for(monitor);
    check_name(monitor.name, names, blame);
    blame.require(
        !monitor.run || (*monitor.run >= 0 && *monitor.run < model.runs() - model.first_source_run),
        "is for run {}, which has no source", monitor.run.value_or(0));
    Request request{&monitor};
    if (const auto* probe = std::get_if<Probe>(&monitor.kind)) {
      grid.clipped({probe->at, probe->at}, blame);
      continue;
    }
    if (std::holds_alternative<Slice>(monitor.kind)) continue;
    if (const auto* snapshots = std::get_if<Snapshots>(&monitor.kind)) {
      request.taps =
          field_taps(grid, snapshots->box, snapshots->components, snapshots->stride, blame);
      request.steps = snapshot_steps(model, *snapshots, blame);
      for (const double time : snapshots->times)
        least_steps = std::max<int64_t>(least_steps, std::llround(time / model.step));
    } else if (const auto* spectra = std::get_if<Spectra>(&monitor.kind)) {
      request.taps = field_taps(grid, spectra->box, spectra->components, spectra->stride, blame);
      request.frequencies = spectra->frequencies;
    } else if (const auto* flux = std::get_if<Flux>(&monitor.kind)) {
      request.taps = surface_taps(grid, grid.clipped(flux->box, blame), blame);
      request.frequencies = flux->frequencies;
    } else {
      const auto& far = std::get<FarField>(monitor.kind);
      request.taps = surface_taps(grid, radiating_box(model, far, blame), blame);
      request.frequencies = far.frequencies;
      for (const double frequency : far.frequencies) blame.require_positive(frequency, "frequency");
      warn_of_materials_on(request, model);
    }
    if (!std::holds_alternative<Snapshots>(monitor.kind))
      check_frequencies(model, monitor, request.frequencies);
    for (const double frequency : request.frequencies) highest = std::max(highest, frequency);
    for (const WeightedTap& one : request.taps)
      numbers_per_copy =
          checked_add(numbers_per_copy,
                      checked_multiply(own_points(one.tap, grid, model.slab).count(),
                                       std::max<int64_t>(1, 2 * std::ssize(request.frequencies))));
    all.push_back(std::move(request));
  }
  if (highest >= 0) period = sampling_period(model, highest);
}

}  // namespace undula::fdtd

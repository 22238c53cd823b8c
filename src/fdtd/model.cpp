#include "fdtd/model.hpp"

#include "core/units.hpp"
#include "fdtd/meshing.hpp"
#include "fdtd/subpixel.hpp"
#include "fdtd/thin_parts.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

constexpr double kMostSteps = 1e12;
constexpr int kMostRuns = 100'000;

Blame blame_for(const Source& source) {
  return {source.origin, std::holds_alternative<PlaneWave>(source.kind) ? "plane wave" : "source",
          source.name};
}

Band band_of(const Scene& scene) {
  Band band{std::numeric_limits<double>::infinity(), 0};
  const auto include = [&](const Band& own) {
    band = {std::min(band.low, own.low), std::max(band.high, own.high)};
  };
  for (const Source& source : scene.sources) {
    check(source.waveform, blame_for(source));
    include(band_of(source.waveform));
  }
  if (std::ranges::any_of(scene.ports, &Port::excited)) include(port_band(scene));
  Blame(scene.mesh.origin, "the scene").require(band.high > 0, "has no source and no excited port");
  return band;
}

const Grid& within_memory(const Grid& grid, const Slab& slab, const Scene& scene,
                          int64_t memory_bytes, const std::string& device) {
  const Index3 size = grid.lattice_size();
  const double cells = static_cast<double>(size[0]) * static_cast<double>(size[1]) *
                       static_cast<double>(slab.end - slab.first);
  const auto require_room = [&](double bytes, int64_t room, const std::string& where) {
    if (bytes <= static_cast<double>(room)) return;
    throw Error(ErrorKind::invalid_input,
                Blame(scene.mesh.origin, "the mesh")
                    .say("of {} x {} x {} cells needs {} or more, and {} has {}",
                         grid.axes[0].cells(), grid.axes[1].cells(), grid.axes[2].cells(),
                         with_unit(bytes, "B"), where, with_unit(static_cast<double>(room), "B")));
  };
  require_room(cells * (6 * real_bytes(scene.precision) * (grid.is_complex() ? 2 : 1) + 1),
               memory_bytes, device);
  require_room(cells * 5, Device("cpu").info().memory_bytes, "the host");
  Blame(scene.mesh.origin, "the mesh")
      .require(size[0] * size[1] < (1 << 26), "has planes of {} x {} cells, and the limit is 2^26",
               size[0], size[1]);
  return grid;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the model's own.
}

// Metal that no mesh line runs through would vanish.
void check_fit(const Object& object, bool conducts, const Grid& grid) {
  const Blame blame = blame_for(object);
  const Box bounds = bounds_of(object);
  grid.clipped(bounds, blame);
  for (int a = 0; a < 3 && !std::holds_alternative<Wire>(object.shape); ++a) {
    const Axis& axis = grid.axes[a];
    const bool is_thin = bounds.high[a] - bounds.low[a] <= axis.tolerance;
    if (axis.is_flat()) continue;
    blame.require(conducts || !is_thin,
                  "has no thickness along {}; that needs \"pec\" or a material with a thickness",
                  kAxisNames[a]);
    const auto after = std::ranges::lower_bound(axis.lines, bounds.low[a] - axis.tolerance);
    if (!conducts || *after <= bounds.high[a] + axis.tolerance) continue;
    blame.require(
        false, "at {} = {} lies between grid planes ({} and {}); move it or add a mesh line there",
        kAxisNames[a], with_unit(bounds.low[a], "m"), with_unit(after[-1], "m"),
        with_unit(after[0], "m"));
  }
}

}  // namespace

Model::Model(const Scene& scene, const Options& options, const DeviceInfo& device)
    : scene(scene),
      threads(options.threads),
      band(band_of(scene)),
      materials(scene.materials, band),
      grid(make_grid(scene, materials)),
      slab(grid, *options.ranks, device.is_gpu, options.steps_per_pass),
      raster(within_memory(grid, slab, scene, options.memory_bytes, device.id), slab, materials,
             materials.number(scene.background, {scene.mesh.origin, "the background"}), threads) {
  paint();
  for (const Lumped& lumped : scene.lumped)
    add_lumped(lumped, {lumped.origin, "lumped element", lumped.name}, grid, materials, raster);
  for (const Source& source : scene.sources) {
    if (const auto* voltage = std::get_if<Voltage>(&source.kind))
      add_load(*voltage, blame_for(source), grid, materials, raster);
  }
  for (const Port& port : scene.ports)
    ports.emplace_back(port, ports.size(), grid, materials, raster);
  raster.fill_ghosts();
  choose_step();
  add_drives();
  choose_end();
  if (cells_per_wavelength() < 8) {
    warnings.push_back(
        fmt::format("there are only {:.1f} cells to a wavelength at {}; waves need about 10",
                    cells_per_wavelength(), with_unit(band.high, "Hz")));
  }
}

void Model::paint() {
  const Blame whole(scene.mesh.origin, "the background");
  whole.require(!materials[materials.number(scene.background, whole)].is_sheet,
                "cannot be a sheet");
  if (scene.edge_materials) {
    whole.require(scene.objects.empty(),
                  "is given edge by edge, which leaves no place for objects");
    return raster.paint(*scene.edge_materials);
  }
  const Point slack{grid.axes[0].tolerance, grid.axes[1].tolerance, grid.axes[2].tolerance};
  std::vector<std::unique_ptr<Solid>> solids;
  std::vector<std::function<void()>> afterwards;
  for (const Object& object : scene.objects) {
    const Blame blame = blame_for(object);
    const int material = std::holds_alternative<Voxels>(object.shape)
                             ? Materials::kVacuum
                             : materials.number(object.material, blame);
    check_fit(object, material == Materials::kMetal || materials[material].is_sheet, grid);
    if (std::holds_alternative<Wire>(object.shape)) {
      blame.require(material == Materials::kMetal, "must be of \"pec\"");
      afterwards.emplace_back([&] { add_wire(object, grid, raster); });
    } else if (materials[material].is_sheet) {
      const Box bounds = bounds_of(object);
      int thin = 0;
      for (int a = 0; a < 3; ++a)
        thin += !grid.axes[a].is_flat() && bounds.high[a] - bounds.low[a] <= slack[a] ? 1 : 0;
      blame.require(thin == 1,
                    "is of a material with a thickness, so it must be a box or polygon that is "
                    "flat along one axis");
      afterwards.emplace_back([&, material, first = solids.size()] {
        add_conducting_sheet(*make_solid(object, materials, slack), material,
                             std::span(solids).subspan(first), grid, materials, raster);
      });
    } else {
      solids.push_back(make_solid(object, materials, slack));
    }
  }
  raster.paint(solids, scene.mesh.conformal);
  for (const auto& add : afterwards) add();
}

// The trapezoidal rule keeps losses and poles stable at any step, so only the constants count.
void Model::choose_step() {
  std::array<double, 2> least{1, 1};
  bool is_cut = false;
  for (const Kind& kind : raster.palettes.kinds.values) {
    for (int c = 0; c < 6; ++c) {
      const Medium& medium = raster.palettes.media.values[kind[c]];
      least[c / 3] = std::min(least[c / 3], medium.constant);
      is_cut |= c >= 3 && medium.open < 1;
    }
  }
  slab.ranks.reduce(least, Ranks::Reduction::least);
  is_cut = slab.ranks.any(is_cut);
  const double limit =
      grid.longest_stable_step() * std::sqrt(least[0] * least[1]) * (is_cut ? kConformalStep : 1);
  const Timing& timing = scene.timing;
  const Blame blame(timing.origin, "the run");
  blame.require(timing.courant >= 0 && timing.courant <= 1,
                "has a Courant number of {}, which is unstable; it must be from 0 to 1",
                timing.courant);
  blame.require_not_negative(timing.step, "time step");
  blame.require(timing.step <= limit * (1 + 1e-9),
                "has a time step of {}, which is unstable; this mesh and its materials allow {}",
                with_unit(timing.step, "s"), with_unit(limit, "s"));
  step = timing.step > 0 ? timing.step : limit * (timing.courant > 0 ? timing.courant : 0.99);
  blame.require(
      band.high * step < 0.5 ||
          std::ranges::any_of(
              scene.sources, [](const Source& source) { return !source.waveform.samples.empty(); }),
      "has sources up to {}, which a time step of {} cannot carry; are the units right?",
      with_unit(band.high, "Hz"), with_unit(step, "s"));
}

Drive Model::drive_of(const Source& source) const {
  const Blame blame = blame_for(source);
  if (const auto* current = std::get_if<Current>(&source.kind))
    return current_drive(*current, source.waveform, blame, grid, raster, step);
  if (const auto* voltage = std::get_if<Voltage>(&source.kind))
    return voltage_drive(*voltage, source.waveform, blame, grid, step);
  return plane_wave_drive(std::get<PlaneWave>(source.kind), source.waveform, blame, grid, raster,
                          step);
}

void Model::add_drives() {
  for (const PortOnGrid& port : ports) {
    if (!port.port.excited) continue;
    drives.push_back(port.drive(port_waveform(scene), step));
    drives.back().run = runs();
    run_names.push_back(port.name);
  }
  first_source_run = runs();
  int source_runs = 0;
  for (const Source& source : scene.sources) {
    const int run = source.run.value_or(0);
    blame_for(source).require(0 <= run && run < kMostRuns,
                              "is for run {}, but runs go from 0 to {}", run, kMostRuns - 1);
    source_runs = std::max(source_runs, run + 1);
  }
  for (const Source& source : scene.sources) {
    Drive drive = drive_of(source);
    const int last = source.run.value_or(source_runs - 1);
    for (drive.run = first_source_run + source.run.value_or(0); drive.run < first_source_run + last;
         ++drive.run)
      drives.push_back(drive);
    drives.push_back(std::move(drive));
  }
  std::ranges::stable_sort(drives, {}, &Drive::run);
  for (int run = 0; run < source_runs; ++run) {
    Blame(scene.mesh.origin, "the scene")
        .require(std::ranges::binary_search(drives, runs(), {}, &Drive::run),
                 "has no source for run {}", run);
    run_names.push_back(std::to_string(run));
  }
}

const Drive& Model::first_drive(int run) const {
  return *std::ranges::lower_bound(drives, run, {}, &Drive::run);
}

void Model::choose_end() {
  const Timing& timing = scene.timing;
  const Blame blame(timing.origin, "the run");
  blame.require_not_negative(timing.duration, "duration");
  blame.require_not_negative(static_cast<double>(timing.steps), "number of steps");
  blame.require_not_negative(timing.decay, "decay in dB");
  blame.require_positive(static_cast<double>(timing.energy_interval), "interval for the energy");
  double most = timing.steps > 0 ? static_cast<double>(timing.steps)
                                 : std::numeric_limits<double>::infinity();
  if (timing.duration > 0) most = std::min(most, std::ceil(timing.duration / step - 1e-6));
  decay = timing.decay == 0 && std::isinf(most) ? 50 : timing.decay;
  if (std::isinf(most)) {
    double quiet = 0;
    for (const Drive& drive : drives)
      quiet = std::max(quiet, end_of(drive.waveform) + drive.lingers);
    blame.require(std::isfinite(quiet), "needs a duration, since a sine never ends");
    const bool absorbs = std::ranges::any_of(
        grid.axes, [](const Axis& axis) { return axis.absorbers != std::array{0, 0}; });
    blame.require(absorbs || slab.ranks.any(std::ranges::any_of(raster.palettes.media.values,
                                                                [](const Medium& medium) {
                                                                  return medium.loss > 0 ||
                                                                         medium.is_dispersive();
                                                                })),
                  "needs a duration, since nothing in the scene takes energy away");
    // What still rings after so many crossings or periods is left, with a warning.
    const double crossing =
        std::hypot(grid.axes[0].length(), grid.axes[1].length(), grid.axes[2].length()) /
        kLightSpeed;
    most = std::ceil((quiet + 1000 * std::max(crossing, 1 / band.high)) / step);
  }
  blame.require(most <= kMostSteps, "would take {:.3g} steps of {}; are the units right?", most,
                with_unit(step, "s"));
  steps = std::max<int64_t>(1, static_cast<int64_t>(most));
}

double Model::cells_per_wavelength() const {
  const auto in = [&](const Box& box, double index) {
    const Cells lines = grid.snapped(box);
    double largest = 0;
    for (int a = 0; a < 3; ++a) {
      const Axis& axis = grid.axes[a];
      for (int64_t i = lines.low[a];
           axis.cells() > 1 &&
           i < std::min(std::max(lines.high[a], lines.low[a] + 1), axis.cells());
           ++i)
        largest = std::max(largest, axis.span(i, true));
    }
    return kLightSpeed / (band.high * index * largest);
  };
  const Blame blame("", "");
  const auto index_of = [&](const std::string& name) {
    return materials[materials.number(name, blame)].index(band.high);
  };
  double fewest = in(grid.domain(), index_of(scene.background));
  for (int m = 0; scene.edge_materials && m < materials.count(); ++m)
    fewest = std::min(fewest, in(grid.domain(), materials[m].index(band.high)));
  for (const Object& object : scene.objects) {
    const auto* voxels = std::get_if<Voxels>(&object.shape);
    double index = voxels == nullptr ? index_of(object.material)
                   : voxels->permittivities.empty()
                       ? 1
                       : std::sqrt(std::ranges::max(voxels->permittivities));
    for (size_t i = 0; voxels != nullptr && i < voxels->materials.size(); ++i) {
      if (!voxels->materials[i].empty()) index = std::max(index, index_of(voxels->materials[i]));
    }
    fewest = std::min(fewest, in(bounds_of(object), index));
  }
  return fewest;
}

}  // namespace undula::fdtd

#include "io/gprmax/model.hpp"

#include <cmath>
#include <numeric>

#include "core/units.hpp"
#include "io/csv.hpp"

namespace undula::io::gprmax {

Model::Model(const std::filesystem::path& path, int count)
    : traces(count), commands(read_commands(path)), geometry(*find("domain"), *find("dx_dy_dz")) {
  scene.mesh = {.domain = {{}, in_scene(geometry.cells)},
                .cell = geometry.spacing,
                .origin = find("domain")->origin};
  if (const Command* command = find("title")) title = command->rest;
  if (const Command* command = find("output_dir"))
    warnings.push_back(command->origin +
                       ": #output_dir is passed over; the output goes where -o says");
  set_time();
  set_absorbers();
  for_each({"material"}, [&](const Command& command) { geometry.add_material(command); });
  for_each({"add_dispersion_debye", "add_dispersion_lorentz", "add_dispersion_drude"},
           [&](const Command& command) { geometry.add_poles(command); });
  for (const Command& command : commands) geometry.add_object(command);
  geometry.average();
  for (const auto& [name, steps] :
       {std::pair{"src_steps", &source_steps}, {"rx_steps", &receiver_steps}}) {
    if (const Command* command = find(name)) {
      command->require_words({3});
      *steps = geometry.steps(*command, 0);
    }
  }
  Waveforms waveforms(scene.timing.step);
  for_each({"waveform"}, [&](const Command& command) { waveforms.add(command); });
  for_each({"excitation_file"}, [&](const Command& command) { waveforms.add_file(command); });
  for (const char* name :
       {"voltage_source", "hertzian_dipole", "magnetic_dipole", "transmission_line"})
    for_each({name}, [&](const Command& command) { add_source(command, waveforms); });
  require(!scene.sources.empty(), "{} has no source with a waveform other than zero",
          path.string());
  for (const char* name : {"rx", "rx_array"})
    for_each({name}, [&](const Command& command) { add_receivers(command); });
  for_each({"snapshot"}, [&](const Command& command) { add_snapshot(command); });
  for_each({"geometry_view"}, [&](const Command& command) {
    views.push_back(view(command, 9));
    views.back().is_fine = command.choice(10, {"n", "f"}) == 1;
  });
  scene.materials = geometry.materials;
  scene.edge_materials = geometry.edge_materials();
}

const Command* Model::find(const std::string& name) const {
  const auto found = std::ranges::find(commands, name, &Command::name);
  return found == commands.end() ? nullptr : &*found;
}

void Model::for_each(std::initializer_list<std::string_view> names,
                     const std::function<void(const Command&)>& visit) const {
  for (const Command& command : commands) {
    if (std::ranges::contains(names, command.name)) visit(command);
  }
}

Point Model::in_scene(const Index3& at) const {
  Point place = geometry.place(at);
  if (geometry.flat_axis >= 0) place[geometry.flat_axis] = 0;
  return place;
}

Index3 Model::moved(Index3 at, const Index3& steps, int trace) const {
  for (int a = 0; a < 3; ++a)
    at[a] += trace * std::clamp(steps[a], -2 * geometry.cells[a], 2 * geometry.cells[a]);
  return at;
}

// The first sample is of E before any step, and of H half a step later.
void Model::set_time() {
  double sum = 0;
  for (int a = 0; a < 3; ++a)
    sum += a == geometry.flat_axis ? 0 : std::pow(geometry.spacing[a], -2);
  double step = 1 / (kLightSpeed * std::sqrt(sum));
  if (const Command* command = find("time_step_stability_factor")) {
    command->require_words({1});
    command->require(command->number(0) > 0 && command->number(0) <= 1,
                     "needs a factor above 0 and up to 1");
    step *= command->number(0);
  }
  const Command& window = *find("time_window");
  window.require_words({1});
  const double count =
      window.is_count(0) ? window.number(0) : std::ceil(window.number(0) / step) + 1;
  window.require(2 <= count && count <= 1e8,
                 "comes to {:.3g} iterations, and must come to between 2 and 10^8", count);
  iterations = static_cast<std::int64_t>(count);
  scene.timing = {.steps = iterations, .step = step, .origin = window.origin};
}

void Model::set_absorbers() {
  fdtd::Boundaries& boundaries = scene.boundaries;
  if (const Command* command = find("pml_cells")) {
    command->require_words({1, 6});
    boundaries.origin = command->origin;
    for (int i = 0; i < 6; ++i) {
      const auto cells = static_cast<int>(command->count(i % command->words.size()));
      boundaries.absorber_cells[i % 3][i / 3] = cells;
      if (cells == 0) boundaries.walls[i % 3][i / 3] = fdtd::Wall::pec;
    }
  }
  if (const Command* command = find("pml_formulation")) command->choice(0, {"horipml", "mripml"});
  // Of first order, the two formulations are the same.
  boundaries.profile = fdtd::AbsorberProfile();
  int orders = 0;
  for_each({"pml_cfs"}, [&](const Command& command) {
    command.require_words({12});
    const auto grade = [&](size_t first) {
      const int power = command.choice(first, {"constant", "linear", "quadratic", "cubic",
                                               "quartic", "quintic", "sextic", "septic", "octic"});
      const bool is_optimal = first == 8 && lower_case(command.words[11]) == "none";
      const double most = is_optimal ? 0 : command.number(first + 3);
      return fdtd::Grade{power == 0 ? most : command.number(first + 2), most, 1.0 * power,
                         command.choice(first + 1, {"forward", "reverse"}) == 1};
    };
    if (++orders == 1) boundaries.profile = {grade(8), grade(4), grade(0)};
    if (orders != 2) return;
    boundaries.profile.reset();
    warnings.push_back(command.origin +
                       ": a second #pml_cfs makes an absorber of second order; Undula's own "
                       "absorber takes its place");
  });
}

void Model::check_place(const Command& command, const Index3& at, const Index3& steps) {
  for (const int trace : {0, traces - 1}) {
    const Index3 now = moved(at, steps, trace);
    bool is_in_absorber = false;
    for (int a = 0; a < 3; ++a) {
      const auto& absorbers = scene.boundaries.absorber_cells[a];
      command.require(0 <= now[a] && now[a] <= geometry.cells[a],
                      "would be stepped out of the domain by trace {}", trace + 1);
      command.require(a != geometry.flat_axis || now[a] == 0, "needs {} = 0 in this 2D model",
                      "xyz"[a]);
      is_in_absorber |= a != geometry.flat_axis &&
                        (now[a] < absorbers[0] || now[a] > geometry.cells[a] - absorbers[1]);
    }
    const std::string warning =
        fmt::format("{}: #{} lies in the absorber", command.origin, command.name);
    if (is_in_absorber && (warnings.empty() || warnings.back() != warning))
      warnings.push_back(warning);
  }
}

// gprMax 3 takes an electric source's value at the start of a step, and a magnetic or forced one's
// half a step later.
void Model::add_source(const Command& command, const Waveforms& waveforms) {
  const bool is_dipole = command.name.ends_with("dipole");
  const bool is_magnetic = command.name == "magnetic_dipole";
  const bool is_line = command.name == "transmission_line";
  const size_t name = is_dipole ? 4 : 5;
  command.require_words({name + 1, name + 3});
  Emitter& emitter = emitters.emplace_back(Emitter{is_line       ? "TransmissionLine"
                                                   : is_magnetic ? "MagneticDipole"
                                                   : is_dipole   ? "HertzianDipole"
                                                                 : "VoltageSource",
                                                   geometry.node(command, 1), command.axis(0),
                                                   is_dipole, is_dipole ? 0 : command.number(4)});
  const int axis = emitter.axis;
  const double resistance = emitter.resistance;
  const bool is_forced = !is_dipole && resistance == 0;
  command.require(
      resistance >= 0 && (!is_line || (resistance > 0 && resistance < kVacuumImpedance)),
      "cannot have a resistance of {}", resistance);
  command.require(geometry.flat_axis < 0 || (axis == geometry.flat_axis) != is_magnetic,
                  "along {} does not fit this 2D model", "xyz"[axis]);
  command.require(emitter.at[axis] < geometry.cells[axis], "lies on the domain's end");
  check_place(command, emitter.at, is_dipole ? source_steps : Index3{});

  const double step = scene.timing.step;
  const bool has_times = command.words.size() > name + 1;
  const double start = has_times ? command.number(name + 1) : 0;
  const double stop =
      has_times ? command.number(name + 2) : std::numeric_limits<double>::infinity();
  command.require(0 <= start && start < stop, "needs a start of 0 or more, before its stop");
  command.require(!(is_forced || is_line) || stop >= step * static_cast<double>(iterations - 2),
                  "cannot be taken out of the grid before the end; leave its stop out, or use a "
                  "voltage source with a resistance");
  if ((is_forced || is_line) && start > 0)
    warnings.push_back(
        fmt::format("{}: #{} is in the grid before it starts, where gprMax leaves the edge open",
                    command.origin, command.name));
  const auto sampled = [&, &function = waveforms.named(command, name)](double lead) {
    std::vector<double> samples(iterations);
    for (std::int64_t n = 0; n < iterations; ++n) {
      const double time = static_cast<double>(n) * step;
      if (start <= time && time <= stop) samples[n] = function(time - start + lead * step);
    }
    return samples;
  };
  fdtd::Waveform waveform{.kind = fdtd::Waveform::Kind::samples,
                          .delay = is_magnetic || is_forced ? step : step / 2,
                          .samples = sampled(is_magnetic || is_forced ? 0.5 : 0),
                          .interval = step};
  const Point& d = geometry.spacing;
  double amplitude = is_magnetic ? 1 : d[axis];
  if (is_line) {
    emitter.wave = incident_wave(waveform.samples, sampled(0.5), resistance);
    waveform.samples = emitter.wave.shorted;
    add_line_load(emitter);
    for (int trace = 0; trace < traces; ++trace) watch(emitter.at, trace, true);
  } else if (is_forced) {
    geometry.short_edge(axis, emitter.at);
  } else if (!is_dipole && geometry.on_edge(axis, emitter.at) != Geometry::kMetal) {
    amplitude /= resistance;
    geometry.change_edge(axis, emitter.at, [&](fdtd::Material& own) {
      own.conductivity[axis] += d[axis] * d[axis] / (resistance * d[0] * d[1] * d[2]);
    });
  }
  if (!is_forced && !is_magnetic && geometry.on_edge(axis, emitter.at) == Geometry::kMetal)
    warnings.push_back(
        fmt::format("{}: #{} lies in metal, where it does nothing", command.origin, command.name));
  if (std::ranges::count(waveform.samples, 0) == iterations) return;
  // A flat axis is a metre long in the scene.
  const double depth = geometry.flat_axis < 0 ? 1 : d[geometry.flat_axis];
  for (int trace = 0; trace < traces; ++trace) {
    const Index3 at = moved(emitter.at, is_dipole ? source_steps : Index3{}, trace);
    fdtd::Box edge{in_scene(at), in_scene(at)};
    fdtd::Current current{edge, {}, is_magnetic, true};
    current.amplitude[axis] = amplitude / depth;
    for (int a = 0; a < 3; ++a) {
      if (a == geometry.flat_axis || (a == axis) == is_magnetic) continue;
      edge.high[a] += d[a];
      current.box.low[a] = current.box.high[a] =
          std::min(edge.low[a] + d[a] / 2, scene.mesh.domain.high[a]);
    }
    scene.sources.push_back({current, waveform, trace, "", command.origin});
    if (is_forced) scene.sources.back().kind = fdtd::Voltage{edge, axis, 1 / depth};
  }
}

// Seen from the grid, the line's last cell and the rest of it have the admittance
//   i w C / 2 + sqrt(1 / R^2 - (w C / 2)^2),  with C = sqrt(3) dt / R.
// A capacitor beside a resistor and an inductor matches that to second order in w dt.
void Model::add_line_load(const Emitter& line) {
  const Point& d = geometry.spacing;
  const double step = scene.timing.step;
  const double per_farad = d[line.axis] * d[line.axis] / (kVacuumPermittivity * d[0] * d[1] * d[2]);
  const double half_cell = std::sqrt(3) * step / (2 * line.resistance);
  const double capacitance = std::max(half_cell + step / (2 * line.resistance), 1 / per_farad);
  const double inductance = (capacitance - half_cell) * line.resistance * line.resistance;
  geometry.change_edge(line.axis, line.at, [&](fdtd::Material& own) {
    own = {.name = "", .poles = {{0, line.resistance / per_farad, inductance / per_farad}}};
    own.permittivity[line.axis] = std::max(1.0, capacitance * per_farad);
  });
}

// A current is the sum of H round an edge, which takes in the cells before.
void Model::watch(const Index3& at, int trace, bool with_currents) {
  for (int a = -1; a < (with_currents ? 3 : 0); ++a) {
    Index3 cell = at;
    if (a >= 0 && cell[a]-- == 0) continue;
    if (probes_.insert(probe(cell, trace)).second)
      scene.monitors.push_back({probe(cell, trace), fdtd::Probe{in_scene(cell), true}, trace});
  }
}

void Model::add_receivers(const Command& command) {
  const std::vector<std::string> all{"Ex", "Ey", "Ez", "Hx", "Hy", "Hz", "Ix", "Iy", "Iz"};
  const auto add = [&](const Index3& at, const std::string& name,
                       const std::vector<std::string>& outputs) {
    command.require(receivers.size() * traces < 1'000'000,
                    "goes past the limit of a million receivers in all traces");
    check_place(command, at, receiver_steps);
    receivers.push_back(
        {name.empty() ? fmt::format("Rx({},{},{})", at[0], at[1], at[2]) : name, at, outputs});
    const bool with_currents =
        std::ranges::any_of(outputs, [](const std::string& output) { return output[0] == 'I'; });
    for (int trace = 0; trace < traces; ++trace)
      watch(moved(at, receiver_steps, trace), trace, with_currents);
  };
  const Index3 first = geometry.node(command, 0);
  if (command.name == "rx") {
    std::set<std::string> outputs(all.begin(), all.begin() + (command.words.size() > 4 ? 0 : 6));
    for (size_t i = 4; i < command.words.size(); ++i)
      outputs.insert(
          all[command.choice(i, {"ex", "ey", "ez", "hx", "hy", "hz", "ix", "iy", "iz"})]);
    return add(first, command.words.size() > 3 ? command.words[3] : "",
               {outputs.begin(), outputs.end()});
  }
  command.require_words({9});
  const Index3 last = geometry.node(command, 3);
  Index3 steps = geometry.steps(command, 6);
  for (int a = 0; a < 3; ++a) {
    command.require(first[a] <= last[a] && steps[a] >= 0,
                    "needs its lower corner first, and steps of 0 or more");
    steps[a] = std::max<std::int64_t>(steps[a], 1);
  }
  for (std::int64_t x = first[0]; x <= last[0]; x += steps[0]) {
    for (std::int64_t y = first[1]; y <= last[1]; y += steps[1]) {
      for (std::int64_t z = first[2]; z <= last[2]; z += steps[2])
        add({x, y, z}, "", {all.begin(), all.begin() + 6});
    }
  }
}

Model::View Model::view(const Command& command, std::size_t file) const {
  command.require_words({11});
  View own{{geometry.node(command, 0), geometry.node(command, 3)},
           geometry.steps(command, 6),
           command.words[file]};
  command.require(own.box.count() > 0 && std::ranges::min(own.strides) > 0,
                  "needs its lower corner first, and steps of a cell or more");
  command.require(!own.file.contains('/'), "needs a file's name without a folder");
  return own;
}

void Model::add_snapshot(const Command& command) {
  const View& own = snapshots.emplace_back(view(command, 10));
  const std::int64_t steps =
      command.is_count(9) ? command.count(9) - 1 : rounded(command.number(9) / scene.timing.step);
  command.require(0 <= steps && steps < iterations, "is for a time outside the window");
  // One stride serves all axes; the rest is thinned when it is written.
  std::int64_t stride = 0;
  for (int a = 0; a < 3; ++a) stride = std::gcd(stride, own.box.extent(a) > 1 ? own.strides[a] : 0);
  scene.monitors.push_back(
      {std::to_string(snapshots.size() - 1),
       fdtd::Snapshots{fdtd::Box{in_scene(own.box.low), in_scene(own.box.high)},
                       {0, 1, 2, 3, 4, 5},
                       {static_cast<double>(steps) * scene.timing.step},
                       0,
                       static_cast<int>(std::clamp<std::int64_t>(stride, 1, 1 << 30))},
       {},
       command.origin});
}

}  // namespace undula::io::gprmax

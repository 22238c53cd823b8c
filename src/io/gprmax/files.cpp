#include "io/gprmax/files.hpp"

#include <cmath>

#include "core/atomic_file.hpp"
#include "core/units.hpp"
#include "io/csv.hpp"
#include "io/hdf5.hpp"
#include "io/vtk.hpp"

namespace undula::io::gprmax {
namespace {

namespace fs = std::filesystem;

template <class T>
std::vector<T> listed(const std::array<T, 3>& three) {
  return {three.begin(), three.end()};
}

Dataset series(std::string path, std::vector<float> numbers, std::vector<std::int64_t> shape = {}) {
  if (shape.empty()) shape = {std::ssize(numbers)};
  return {.path = std::move(path), .shape = std::move(shape), .numbers = std::move(numbers)};
}

void describe(Hdf5File& file, const Model& model) {
  file.annotate("/", "gprMax", "3 (Undula)");
  file.annotate("/", "Title", model.title);
  file.annotate("/", "Iterations", model.iterations);
  file.annotate("/", "dt", model.scene.timing.step);
  file.annotate("/", "nrx", std::ssize(model.receivers));
}

Index3 counts_of(const Model::View& view) {
  return {ceil_div(view.box.extent(0), view.strides[0]),
          ceil_div(view.box.extent(1), view.strides[1]),
          ceil_div(view.box.extent(2), view.strides[2])};
}

}  // namespace

Files::Files(const Model& model, fs::path output, const fs::path& pictures)
    : model_(model), output_(std::move(output)) {
  if (!pictures.empty()) pictures_.emplace(pictures);
  if (!output_.empty())
    const AtomicFile trial(output_);  // Better to hear now that it cannot be written.
}

fs::path Files::beside(const std::string& suffix) const {
  return output_.parent_path() / (output_.stem().string() + suffix);
}

// Paths are [runs/TRACE/]KIND/NAME/COMPONENT.
void Files::put(Dataset dataset) {
  const fs::path path = dataset.path;
  const std::string kind = path.parent_path().parent_path().filename();
  const std::string name = path.parent_path().filename();
  if (pictures_ && kind != "probes") pictures_->show(dataset);
  if (dataset.axes == std::vector<std::string>{""}) return;
  if (kind == "probes") {
    std::vector<float>& kept = probes_[name + path.filename().string()] =
        std::vector<float>(path.filename().string()[0] == 'e' ? 1 : 0);
    for (const double value : dataset.real()) kept.push_back(static_cast<float>(value));
    kept.resize(model_.iterations);
  } else if (kind == "snapshots" && (frame_.push_back(std::move(dataset)), frame_.size() == 6)) {
    const auto& monitor = *std::ranges::find(model_.scene.monitors, name, &fdtd::Monitor::name);
    write_snapshot(model_.snapshots[std::stoul(name)],
                   std::get<fdtd::Snapshots>(monitor.kind).stride,
                   model_.traces > 1 ? std::stoi(*std::next(path.begin())) : 0);
    frame_.clear();
  }
}

std::vector<float> Files::samples(const std::string& output, const Index3& at, int trace) const {
  if (output[0] != 'I') return probes_.at(Model::probe(at, trace) + lower_case(output));
  const int axis = output[1] - 'x';
  std::vector<float> current(model_.iterations);
  for (int k = 1; k <= 2 && at[(axis + 1) % 3] > 0 && at[(axis + 2) % 3] > 0; ++k) {
    const int along = (axis + 3 - k) % 3;
    Index3 before = at;
    --before[(axis + k) % 3];
    const std::string component{'H', "xyz"[along]};
    const std::vector<float> here = samples(component, at, trace);
    const std::vector<float> there = samples(component, before, trace);
    for (size_t n = 0; n < current.size(); ++n)
      current[n] += static_cast<float>((k == 1 ? 1 : -1) * model_.geometry.spacing[along] *
                                       (here[n] - there[n]));
  }
  return current;
}

void Files::write_trace(const fs::path& path, int trace) const {
  const Geometry& geometry = model_.geometry;
  Hdf5File file(path);
  describe(file, model_);
  // The first of each pair is from release 3.1 on.
  for (const char* name : {"nx_ny_nz", "nx, ny, nz"})
    file.annotate("/", name, listed(geometry.cells));
  for (const char* name : {"dx_dy_dz", "dx, dy, dz"})
    file.annotate("/", name, listed(geometry.spacing));
  file.annotate("/", "nsrc", std::ssize(model_.emitters));
  file.annotate("/", "srcsteps", listed(model_.source_steps));
  file.annotate("/", "rxsteps", listed(model_.receiver_steps));
  for (int sources = 0, lines = 0; const Model::Emitter& emitter : model_.emitters) {
    const bool is_line = !emitter.wave.voltage.empty();
    const std::string group =
        is_line ? fmt::format("tls/tl{}", ++lines) : fmt::format("srcs/src{}", ++sources);
    file.annotate(group, "Position",
                  listed(geometry.place(
                      model_.moved(emitter.at, model_.source_steps, emitter.moves ? trace : 0))));
    if (!is_line) {
      file.annotate(group, "Type", emitter.type);
      continue;
    }
    file.annotate(group, "Resistance", emitter.resistance);
    file.annotate(group, "dl", std::sqrt(3) * kLightSpeed * model_.scene.timing.step);
    file.put(series(group + "/Vinc", {emitter.wave.voltage.begin(), emitter.wave.voltage.end()}));
    file.put(series(group + "/Iinc", {emitter.wave.current.begin(), emitter.wave.current.end()}));
    std::vector<float> voltage = samples({'E', "xyz"[emitter.axis]}, emitter.at, trace);
    for (float& value : voltage) value *= static_cast<float>(-geometry.spacing[emitter.axis]);
    file.put(series(group + "/Vtotal", voltage));
    // A line's currents come half a step before its voltages.
    std::vector<float> current = samples({'I', "xyz"[emitter.axis]}, emitter.at, trace);
    current.insert(current.begin(), 0);
    current.pop_back();
    file.put(series(group + "/Itotal", current));
  }
  for (int number = 0; const Model::Receiver& receiver : model_.receivers) {
    const std::string group = fmt::format("rxs/rx{}", ++number);
    const Index3 at = model_.moved(receiver.at, model_.receiver_steps, trace);
    file.annotate(group, "Name", receiver.name);
    file.annotate(group, "Position", listed(geometry.place(at)));
    for (const std::string& output : receiver.outputs)
      file.put(series(fmt::format("{}/{}", group, output), samples(output, at, trace)));
  }
  file.commit();
}

void Files::write_merged(const fs::path& path) const {
  Hdf5File file(path);
  describe(file, model_);
  for (int number = 1; const Model::Receiver& receiver : model_.receivers) {
    for (const std::string& output : receiver.outputs) {
      std::vector<float> all(model_.iterations * model_.traces);
      for (int trace = 0; trace < model_.traces; ++trace) {
        const std::vector<float> own =
            samples(output, model_.moved(receiver.at, model_.receiver_steps, trace), trace);
        for (size_t n = 0; n < own.size(); ++n) all[n * model_.traces + trace] = own[n];
      }
      file.put(series(fmt::format("rxs/rx{}/{}", number, output), all,
                      {model_.iterations, model_.traces}));
    }
    ++number;
  }
  file.commit();
}

void Files::write_snapshot(const Model::View& view, int stride, int trace) const {
  const fs::path folder = beside("_snaps" + number_of(trace));
  std::error_code shows_when_written;
  fs::create_directory(folder, shows_when_written);
  std::array<std::vector<float>, 2> fields;
  const std::vector<std::int64_t>& shape = frame_[0].shape;
  Cells{{}, counts_of(view)}.for_each([&](const Index3& n) {
    const auto index = [&](int a) { return n[a] * view.strides[a] / stride; };
    for (int c = 0; c < 6; ++c)
      fields[c / 3].push_back(std::get<std::vector<float>>(
          frame_[c].numbers)[(index(2) * shape[2] + index(1)) * shape[3] + index(0)]);
  });
  const Geometry& geometry = model_.geometry;
  write_vtk_cells(folder / (view.file + ".vti"), counts_of(view), geometry.place(view.box.low),
                  geometry.place(view.strides),
                  {{"E-field", fields[0], 3}, {"H-field", fields[1], 3}});
}

// Materials are numbered as in gprMax, with pec as 0 and free space as 1.
fs::path Files::write_view(const Model::View& view) const {
  const Geometry& geometry = model_.geometry;
  std::string names = "<gprMax>\n<Material name=\"pec\">0</Material>\n";
  for (size_t m = 0; m < geometry.names.size(); ++m)
    names +=
        fmt::format("<Material name=\"{}\">{}</Material>\n", xml_escaped(geometry.names[m]), m + 1);
  names += "</gprMax>\n";
  fs::path path = output_.parent_path() / (view.file + (view.is_fine ? ".vtp" : ".vti"));
  std::vector<std::uint32_t> materials;
  if (view.is_fine) {
    std::vector<float> ends;
    for (int a = 0; a < 3; ++a) {
      Cells{view.box.low, view.box.grown(1).high}
          .along(a, view.box.low[a], view.box.high[a])
          .for_each([&](Index3 at) {
            materials.push_back(geometry.on_edge(a, at) + 1);
            for (int end = 0; end < 2; ++end, ++at[a])
              std::ranges::copy(geometry.place(at), std::back_inserter(ends));
          });
    }
    write_vtk_lines(path, ends, {"Material", materials}, names);
    return path;
  }
  std::map<Index3, std::array<std::int8_t, 2>> marks;
  for (size_t i = 0; i < model_.emitters.size(); ++i)
    marks[model_.emitters[i].at][0] = static_cast<std::int8_t>(std::min<size_t>(i + 2, 127));
  for (size_t i = 0; i < model_.receivers.size(); ++i)
    marks[model_.receivers[i].at][1] = static_cast<std::int8_t>(std::min<size_t>(i + 1, 127));
  std::array<std::vector<std::int8_t>, 2> marked;
  Cells{{}, counts_of(view)}.for_each([&](Index3 at) {
    std::array<std::int8_t, 2> mark{};
    for (int a = 0; a < 3; ++a) {
      at[a] = view.box.low[a] + at[a] * view.strides[a];
      const auto& absorbers = model_.scene.boundaries.absorber_cells[a];
      if (a != geometry.flat_axis &&
          (at[a] < absorbers[0] || at[a] >= geometry.cells[a] - absorbers[1]))
        mark[0] = 1;
    }
    materials.push_back(geometry.in_cell(at) + 1);
    const auto found = marks.find(at);
    for (int k = 0; k < 2; ++k)
      marked[k].push_back(found != marks.end() && found->second[k] > 0 ? found->second[k]
                                                                       : mark[k]);
  });
  write_vtk_cells(path, counts_of(view), geometry.place(view.box.low), geometry.place(view.strides),
                  {{"Material", materials}, {"Sources_PML", marked[0]}, {"Receivers", marked[1]}},
                  names);
  return path;
}

std::vector<fs::path> Files::commit() const {
  std::vector<fs::path> files;
  for (int trace = 0; trace < model_.traces; ++trace) {
    const fs::path path = beside(number_of(trace) + output_.extension().string());
    write_trace(path, trace);
    if (trace == 0 || trace + 1 == model_.traces) files.push_back(path);
  }
  if (model_.traces > 1)
    write_merged(files.emplace_back(beside("_merged" + output_.extension().string())));
  for (const Model::View& view : model_.views) files.push_back(write_view(view));
  return files;
}

}  // namespace undula::io::gprmax

// FDTD for undula._core. Scenes come as TOML, so that one reader checks them all.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <undula/fdtd.hpp>

#include "arrays.hpp"
#include "io/result_files.hpp"
#include "io/scene_file.hpp"

namespace undula {
namespace {

namespace fs = std::filesystem;

// Hands each dataset to Python, unless that is None, and to the files.
class PythonSink final : public Sink {
 public:
  PythonSink(const nb::object& take, const std::string& output, const std::string& pictures)
      : files(output, pictures), take_(take), has_files_(!output.empty() || !pictures.empty()) {}

  void put(Dataset dataset) override {
    if (take_.is_none()) return files.put(std::move(dataset));
    if (has_files_) files.put(dataset);
    const nb::gil_scoped_acquire acquire;
    take_(to_python(std::move(dataset)));
  }

  io::ResultFiles files;

 private:
  const nb::object& take_;
  bool has_files_;
};

fdtd::Scene parse(const std::string& text, const fs::path& folder, const NamedArrays& arrays) {
  const io::TomlSource source = source_of(folder, arrays);
  const nb::gil_scoped_release release;
  return io::parse_scene(text, source);
}

fdtd::Outline outline(const fdtd::Scene& scene, const std::string& pictures) {
  const nb::object none = nb::none();
  const nb::gil_scoped_release release;
  PythonSink sink(none, "", pictures);
  return fdtd::outline(scene, sink);
}

// What `progress` or a signal's handler raises stops the run as returning False does, and is raised
// again once the checkpoint is saved.
fdtd::Report run(const fdtd::Scene& scene, const std::string& device, fdtd::Options options,
                 const nb::object& progress, const nb::object& take, const std::string& output,
                 const std::string& pictures) {
  std::exception_ptr raised;
  options.progress = [&](const fdtd::Progress& now) {
    const nb::gil_scoped_acquire acquire;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return progress.is_none() || !progress(fdtd::Progress(now)).is(Py_False);
    } catch (const nb::python_error&) {
      raised = std::current_exception();
      return false;
    }
  };
  const nb::gil_scoped_release release;
  PythonSink sink(take, output, pictures);
  fdtd::Report report = fdtd::run(scene, sink, Device(device), options);
  if (raised) std::rethrow_exception(raised);
  if (!report.is_complete) return report;
  sink.files.commit();
  fdtd::remove_checkpoint(options.checkpoint);
  return report;
}

}  // namespace

void add_fdtd(nb::module_& m) {
  using namespace nb::literals;
  using fdtd::Outline;
  using fdtd::Progress;
  using fdtd::Report;
  const nb::class_<fdtd::Scene> scene(m, "Scene");
  nb::class_<Outline>(m, "Outline", "What a scene comes to.")
      .def_ro("cells", &Outline::cells)
      .def_ro("smallest_cell", &Outline::smallest_cell)
      .def_ro("largest_cell", &Outline::largest_cell)
      .def_ro("time_step", &Outline::time_step)
      .def_ro("steps", &Outline::steps)
      .def_ro("runs", &Outline::runs)
      .def_ro("least_bytes", &Outline::least_bytes)
      .def_ro("best_bytes", &Outline::best_bytes)
      .def_ro("frequency", &Outline::frequency)
      .def_ro("cells_per_wavelength", &Outline::cells_per_wavelength)
      .def_ro("warnings", &Outline::warnings);
  nb::class_<Progress>(m, "Progress", "How far a run has come.")
      .def_ro("step", &Progress::step)
      .def_ro("steps", &Progress::steps)
      .def_ro("run", &Progress::run)
      .def_ro("runs", &Progress::runs)
      .def_ro("cell_steps_per_second", &Progress::cell_steps_per_second)
      .def_ro("seconds_left", &Progress::seconds_left)
      .def_ro("decay", &Progress::decay);
  nb::class_<Report>(m, "Report", "How a run went.")
      .def_ro("outline", &Report::outline)
      .def_ro("is_complete", &Report::is_complete)
      .def_ro("schedule", &Report::schedule)
      .def_ro("building_seconds", &Report::building_seconds)
      .def_ro("stepping_seconds", &Report::stepping_seconds)
      .def_ro("cell_steps", &Report::cell_steps);
  nb::class_<fdtd::Options>(m, "RunOptions")
      .def("__init__", [](fdtd::Options* options, int threads, int steps_per_pass, bool measure,
                          std::int64_t memory_bytes, const std::string& checkpoint,
                          double seconds) {
        new (options)
            fdtd::Options{threads, steps_per_pass, measure, memory_bytes, {}, checkpoint, seconds};
      });
  m.def("parse_scene", parse);
  m.def("read_scene", io::read_scene, nb::call_guard<nb::gil_scoped_release>());
  m.def("outline", outline);
  m.def("run_scene", run, "scene"_a, "device"_a, "options"_a, "progress"_a.none(), "take"_a.none(),
        "output"_a, "pictures"_a);
}

}  // namespace undula

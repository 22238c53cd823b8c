// Convolutions, spectra and radar processing for undula._core.
#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <undula/radar.hpp>

#include "arrays.hpp"

namespace undula {
namespace {

using namespace undula::signal;
using namespace nb::literals;
using Sizes = std::vector<std::int64_t>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// Each `execute` returns whether the work went into a graph that is being captured.
template <class Plan>
bool execute(const Plan& plan, const Input& samples, const Output& out, std::uintptr_t stream) {
  const nb::gil_scoped_release release;
  if (is_on_host(out)) {
    plan.execute(memory_of(samples), memory_of(out));
    return false;
  }
  plan.execute(pointer_to(samples), pointer_to(out), stream_of(stream));
  return is_captured(plan.device(), stream);
}

template <class Plan, class Description>
nb::class_<Plan> add_plan(nb::module_& m, const char* name) {
  nb::class_<Plan> type(m, name);
  type.def(
          "__init__",
          [](Plan* plan, const Description& description, std::string_view device, int threads) {
            new (plan) Plan(description, Device(device), {threads});
          },
          Unlocked())
      .def("result_shape", &Plan::result_shape)
      .def("workspace_bytes", &Plan::workspace_bytes);
  if constexpr (!std::is_same_v<Plan, ConvolutionPlan>)
    type.def("execute", execute<Plan>, "samples"_a.noconvert(), "out"_a.noconvert(), "stream"_a);
  return type;
}

// For a structured array with the same fields.
template <class Record, class Find>
nb::bytes records_of(const Find& find) {
  const std::vector<Record> records = [&] {
    const nb::gil_scoped_release release;
    return find();
  }();
  return nb::bytes(reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record));
}

void add_descriptions(nb::module_& m) {
  add_enum<Mode>(m, "Mode", {"full", "same", "valid", "lags"});
  add_enum<Spectra::Trend>(m, "Trend", {"none", "constant", "linear"});
  add_enum<Spectra::Scaling>(m, "Scaling", {"density", "spectrum"});
  add_enum<Cfar::Method>(m, "Method", {"ca", "os"});
  nb::class_<Samples>(m, "Samples").def(nb::init<Sizes, bool, Sizes, Element>());
  nb::class_<Window>(m, "Window")
      .def(nb::init<std::string, std::vector<double>>())
      .def("sampled", &Window::sampled);
  nb::class_<Convolution>(m, "Convolution")
      .def(nb::init<Samples, Samples, Precision, Mode, std::optional<std::vector<int>>, bool>(),
           "signal"_a, "kernel"_a, "precision"_a, "mode"_a, "axes"_a.none(), "correlates"_a);
  nb::class_<Spectra>(m, "Spectra")
      .def(nb::init<Samples, Precision, std::int64_t, std::int64_t, std::int64_t, Window,
                    Spectra::Trend, bool, Spectra::Scaling, double, fft::Result, bool>());
  nb::class_<PulseCompression>(m, "PulseCompression")
      .def(nb::init<Samples, Waveform, Precision, Window, Mode>());
  nb::class_<RangeDoppler>(m, "RangeDoppler")
      .def(nb::init<Samples, Precision, Waveform, Window, Window, std::int64_t, std::int64_t, bool,
                    bool, bool, fft::Result>());
  nb::class_<Noise>(m, "Noise")
      .def(nb::init<std::int64_t, std::array<Waveform, 2>, std::vector<double>>())
      .def_ro("channels", &Noise::channels)
      .def_ro("correlation", &Noise::correlation)
      .def_ro("row_power", &Noise::row_power);
  nb::class_<Cfar>(m, "Cfar").def(
      nb::init<double, Cfar::Method, std::array<int, 2>, std::array<int, 2>, double, bool, bool>());
  nb::class_<Radar>(m, "Radar")
      .def(nb::init<double, double, double, double, double, double, int>());
}

void add_detectors(nb::module_& m) {
  nb::class_<CfarPlan>(m, "CfarPlan")
      .def(
          "__init__",
          [](CfarPlan* plan, std::array<std::int64_t, 3> shape, const Cfar& cfar,
             const Noise& noise, Precision precision, std::string_view device, int threads) {
            new (plan) CfarPlan(shape, cfar, noise, precision, Device(device), {threads});
          },
          Unlocked())
      .def(
          "detect",
          [](const CfarPlan& plan, const Input& powers, std::uintptr_t stream) {
            return records_of<Detection>([&] {
              return is_on_host(powers) ? plan.detect(memory_of(powers))
                                        : plan.detect(pointer_to(powers), stream_of(stream));
            });
          },
          "powers"_a.noconvert(), "stream"_a)
      .def("threshold", &CfarPlan::threshold)
      .def("workspace_bytes", &CfarPlan::workspace_bytes);
  nb::class_<RadarChain>(m, "RadarChain")
      .def(
          "__init__",
          [](RadarChain* chain, const RangeDoppler& map, const Cfar& cfar, const Radar& radar,
             std::string_view device,
             int threads) { new (chain) RadarChain(map, cfar, radar, Device(device), {threads}); },
          Unlocked())
      .def(
          "detect",
          [](const RadarChain& chain, const Input& samples, const Output& map,
             std::uintptr_t stream) {
            return records_of<Target>([&] {
              return is_on_host(samples)
                         ? chain.detect(memory_of(samples), memory_of(map))
                         : chain.detect(pointer_to(samples), pointer_to(map), stream_of(stream));
            });
          },
          "samples"_a.noconvert(), "map"_a.noconvert(), "stream"_a)
      .def("map_shape", &RadarChain::map_shape)
      .def("ranges", &RadarChain::ranges)
      .def("velocities", &RadarChain::velocities);
}

}  // namespace

void add_signal(nb::module_& m) {
  add_descriptions(m);
  add_plan<ConvolutionPlan, Convolution>(m, "ConvolutionPlan")
      .def(
          "execute",
          [](const ConvolutionPlan& plan, const Input& x, const Input& kernel, const Output& out,
             std::uintptr_t stream) {
            const nb::gil_scoped_release release;
            if (is_on_host(out)) {
              plan.execute(memory_of(x), memory_of(kernel), memory_of(out));
              return false;
            }
            plan.execute(pointer_to(x), pointer_to(kernel), pointer_to(out), stream_of(stream));
            return is_captured(plan.device(), stream);
          },
          "signal"_a.noconvert(), "kernel"_a.noconvert(), "out"_a.noconvert(), "stream"_a)
      .def("describe", &ConvolutionPlan::describe);
  add_plan<PulseCompressor, PulseCompression>(m, "PulseCompressor")
      .def("describe", &PulseCompressor::describe);
  add_plan<SpectraPlan, Spectra>(m, "SpectraPlan");
  add_plan<RangeDopplerPlan, RangeDoppler>(m, "RangeDopplerPlan")
      .def("noise", &RangeDopplerPlan::noise, nb::rv_policy::copy);
  add_detectors(m);
}

}  // namespace undula

// Radio links for undula._core. Scenarios come as TOML, so that one reader checks them all.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "io/network_files.hpp"
#include "io/scenario_file.hpp"

namespace undula {
namespace {

using namespace channel;
using namespace nb::literals;
using Sizes = std::vector<std::int64_t>;
using Integers = Listed<std::int64_t>;
using Complexes = Listed<std::complex<double>>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

RaggedResponse ragged(const Listed<double>& frequencies, const Integers& path_offsets,
                      const Integers& pairs, const Integers& allocations) {
  RaggedResponse response{vector_of(frequencies), vector_of(path_offsets), vector_of(pairs)};
  for (size_t i = 0; i + 1 < allocations.size(); i += 2)
    response.allocations.push_back({allocations.data()[i], allocations.data()[i + 1]});
  return response;
}

void add_responses(nb::module_& m) {
  m.def("ragged_layout", [](const Listed<double>& frequencies, const Integers& path_offsets,
                            const Integers& pairs, const Integers& allocations) {
    RaggedLayout layout = layout_of(ragged(frequencies, path_offsets, pairs, allocations));
    const nb::ndarray<nb::numpy, std::int64_t> results(layout.results.data(),
                                                       {layout.results.size()});
    return nb::make_tuple(layout.gains.back(), nb::cast(results, nb::rv_policy::copy));
  });
  nb::class_<ResponsePlan>(m, "ResponsePlan")
      .def_static(
          "dense",
          [](const Listed<double>& frequencies, const Sizes& shape, const Sizes& gain_strides,
             const Sizes& delay_strides, std::array<Precision, 2> precisions, double rate,
             std::int64_t first_tap, const std::vector<int>& normalized_axes, bool adjoint,
             std::string_view device, int threads, bool checks) {
            Response response{
                vector_of(frequencies), shape,         {}, gain_strides,    delay_strides,
                precisions[0],          precisions[1], {}, normalized_axes, adjoint};
            if (rate > 0) response.grid = {rate, first_tap};
            return ResponsePlan(response, Device(device),
                                {.threads = threads, .checks_delays = checks});
          },
          Unlocked())
      .def_static(
          "ragged",
          [](const Listed<double>& frequencies, const Integers& path_offsets, const Integers& pairs,
             const Integers& allocations, std::array<Precision, 2> precisions,
             std::string_view device, int threads, bool checks) {
            RaggedResponse response = ragged(frequencies, path_offsets, pairs, allocations);
            response.precision = precisions[0];
            response.delay_precision = precisions[1];
            return ResponsePlan(response, Device(device),
                                {.threads = threads, .checks_delays = checks});
          },
          Unlocked())
      .def(
          "execute",
          [](const ResponsePlan& plan, const Input& gains, const Input& delays, const Output& out,
             std::uintptr_t stream) {
            const nb::gil_scoped_release release;
            if (is_on_host(out)) {
              plan.execute(memory_of(gains), memory_of(delays), memory_of(out));
              return false;
            }
            plan.execute(pointer_to(gains), pointer_to(delays), pointer_to(out), stream_of(stream));
            return is_captured(plan.device(), stream);
          },
          "gains"_a.noconvert(), "delays"_a.noconvert().none(), "out"_a.noconvert(), "stream"_a)
      .def("describe", &ResponsePlan::describe);
}

void add_sinr(nb::module_& m) {
  nb::class_<Schedule>(m, "Schedule")
      .def("__init__", [](Schedule* schedule, int layers, const Complexes& precoders,
                          std::int64_t subband_size, const Listed<std::uint8_t>& allocation,
                          const Complexes& own, const Listed<double>& beta) {
        new (schedule)
            Schedule{layers,         vector_of(precoders), subband_size, vector_of(allocation),
                     vector_of(own), vector_of(beta)};
      });
  nb::class_<SinrPlan>(m, "SinrPlan")
      .def(
          "__init__",
          [](SinrPlan* plan, const Listed<double>& frequencies, std::array<std::int64_t, 5> shape,
             const Integers& serving, const Listed<double>& noise, bool shares_delays,
             std::array<Precision, 2> precisions, std::string_view device, int threads) {
            new (plan) SinrPlan({vector_of(frequencies), shape, vector_of(serving),
                                 vector_of(noise), shares_delays, precisions[0], precisions[1]},
                                Device(device), {.threads = threads});
          },
          Unlocked())
      .def(
          "execute",
          [](const SinrPlan& plan, const Input& gains, const Input& delays,
             const Schedule& schedule, const Output& sinr, const Output& effective,
             std::uintptr_t stream) {
            const nb::gil_scoped_release release;
            if (is_on_host(gains))
              return plan.execute(memory_of(gains), memory_of(delays), schedule, memory_of(sinr),
                                  memory_of(effective));
            plan.execute(pointer_to(gains), pointer_to(delays), schedule, pointer_to(sinr),
                         pointer_to(effective), stream_of(stream));
          },
          "gains"_a.noconvert(), "delays"_a.noconvert(), "schedule"_a, "sinr"_a.noconvert(),
          "effective"_a.noconvert(), "stream"_a);
}

void add_fading(nb::module_& m) {
  add_enum<Polarization>(m, "Polarization", {"vertical", "horizontal", "dual", "cross"});
  nb::class_<AntennaArray>(m, "AntennaArray")
      .def(nb::init<std::int64_t, std::int64_t, Polarization, bool, double, double, double, double,
                    double>());
  nb::class_<Draw>(m, "Draw").def(nb::init<std::int64_t, std::uint64_t, std::int64_t, Precision>());
  nb::class_<Fading>(m, "Fading")
      .def_static(
          "tapped",
          [](const std::string& profile, double delay_spread, double doppler,
             std::array<std::int64_t, 2> antennas, const std::string& level,
             const Complexes& receive, const Complexes& transmit, const Draw& draw,
             std::string_view device, int threads) {
            TappedDelayLine line{profile,
                                 delay_spread,
                                 doppler,
                                 antennas[0],
                                 antennas[1],
                                 vector_of(receive),
                                 vector_of(transmit)};
            if (!level.empty()) correlate(line, level);
            return Fading(line, draw, Device(device), threads);
          },
          Unlocked())
      .def_static(
          "clustered",
          [](const std::string& profile, double delay_spread, double carrier,
             const AntennaArray& station, const AntennaArray& terminal,
             const std::vector<double>& velocity, bool is_uplink, const Draw& draw,
             std::string_view device, int threads) {
            ClusteredDelayLine line{profile,  delay_spread,   carrier, station,
                                    terminal, velocity.at(0), {},      is_uplink};
            if (velocity.size() == 3) line.velocity = {velocity[0], velocity[1], velocity[2]};
            return Fading(line, draw, Device(device), threads);
          },
          Unlocked())
      .def("shape", &Fading::shape)
      .def("delays", &Fading::delays)
      .def(
          "generate",
          [](const Fading& fading, const Listed<double>& times, const Output& out,
             std::uintptr_t stream) {
            const nb::gil_scoped_release release;
            const std::span listed(times.data(), times.size());
            is_on_host(out) ? fading.generate(listed, memory_of(out))
                            : fading.generate(listed, pointer_to(out), stream_of(stream));
          },
          "times"_a, "out"_a.noconvert(), "stream"_a);
}

template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

nb::list listed(Results results) {
  nb::list all;
  for (auto& entry : results.datasets) all.append(to_python(std::move(entry.second)));
  return all;
}

void add_networks(nb::module_& m) {
  const nb::class_<Scenario> scenario(m, "Scenario");
  m.def("parse_scenario", [](const std::string& text, const std::filesystem::path& folder,
                             const NamedArrays& arrays) {
    return io::parse_scenario(text, source_of(folder, arrays));
  });
  m.def("read_scenario", io::read_scenario, Unlocked());
  m.def("simulate", [](const Scenario& scenario, std::string_view device, int threads,
                       const std::string& output) {
    return listed(unlocked([&] {
      std::optional<io::NetworkFiles> files;
      if (!output.empty()) files.emplace(output);
      Results results = simulate(scenario, Device(device), threads, [](std::int64_t /*slot*/) {
        const nb::gil_scoped_acquire acquire;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
      if (files) files->write(results);
      return results;
    }));
  });
  nb::class_<Network>(m, "Network")
      .def(
          "__init__",
          [](Network* network, const Scenario& scenario, std::string_view device, int threads) {
            new (network) Network(scenario, Device(device), threads);
          },
          Unlocked())
      .def("shape", [](const Network& network) { return network.reception().shape; })
      .def("noise", [](const Network& network) { return network.reception().noise[0]; })
      .def("drop", [](const Network& network) { return listed(network.drop()); })
      .def_prop_rw("slot", &Network::slot, &Network::seek)
      .def("step",
           [](Network& network, const Schedule& schedule) {
             std::vector<double> effective = unlocked([&] { return network.step(schedule); });
             return to_python(
                 {"effective", "1", {std::ssize(effective)}, {}, false, std::move(effective)});
           })
      .def("sinr",
           [](const Network& network) {
             return to_python(unlocked([&] { return network.sinr(); }));
           })
      .def("serving_response",
           [](Network& network, const Listed<double>& frequencies) {
             return to_python(
                 unlocked([&] { return network.serving_response(vector_of(frequencies)); }));
           })
      .def("gains",
           [](Network& network) { return to_python(unlocked([&] { return network.gains(); })); })
      .def("delays", [](const Network& network) { return to_python(network.delays()); });
}

}  // namespace

void add_channel(nb::module_& m) {
  add_responses(m);
  add_sinr(m);
  add_fading(m);
  add_networks(m);
}

}  // namespace undula

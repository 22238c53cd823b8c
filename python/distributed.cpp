// Distributed transforms for undula._core.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <undula/distributed.hpp>

#include "arrays.hpp"
#include "distributed/launch.hpp"

namespace undula {

void add_distributed(nb::module_& m) {
  using namespace distributed;
  using namespace nb::literals;
  using Sizes = std::vector<std::int64_t>;
  using Ends = std::pair<Sizes, Sizes>;
  add_enum<Decomposition>(m, "Decomposition", {"auto", "slabs", "pencils"});
  nb::class_<Plan>(m, "DistributedPlan")
      .def(
          "__init__",
          [](Plan* plan, int communicator, const Sizes& shape, fft::Kind kind, Precision precision,
             fft::Direction direction, fft::Norm norm,
             const std::vector<std::optional<Ends>>& boxes, bool is_transposed,
             Decomposition decomposition, std::string_view device, fft::Effort effort,
             int threads) {
            const auto box = [&](size_t i) {
              return boxes.at(i) ? std::optional(Box{boxes[i]->first, boxes[i]->second})
                                 : std::nullopt;
            };
            const auto ranks = open_mpi(&communicator);
            ranks->together([&] {
              new (plan) Plan({shape, kind, precision, direction, norm, box(0), box(1),
                               is_transposed, decomposition},
                              ranks, ranks->own_device(device), {effort, threads});
            });
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("boxes",
           [](const Plan& plan) {
             return std::vector<Ends>{{plan.input_box().low, plan.input_box().high},
                                      {plan.output_box().low, plan.output_box().high}};
           })
      .def("device", [](const Plan& plan) { return plan.device().info().id; })
      .def(
          "execute",
          [](const Plan& plan, const Input& x, const Output& out, std::uintptr_t stream) {
            const nb::gil_scoped_release release;
            if (is_on_host(out)) return plan.execute(memory_of(x), memory_of(out));
            synchronize(plan.device(), stream_of(stream));
            plan.execute(pointer_to(x), pointer_to(out));
          },
          "x"_a.noconvert(), "out"_a.noconvert(), "stream"_a)
      .def("refuse",
           [](const Plan& plan, const std::string& cause) {
             plan.ranks().announce({ErrorKind::invalid_input, cause});
           })
      .def("describe", &Plan::describe);
}

}  // namespace undula

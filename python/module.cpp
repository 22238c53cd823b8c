// undula._core: the C++ interface as it is, with arrays that come through DLPack.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>
#include <undula/undula.hpp>

#include "arrays.hpp"

namespace undula {
namespace {

using namespace nb::literals;

// These return whether the work went into a graph that is being captured.
bool execute(const fft::Plan& plan, const Input& in, const Output& out, std::uintptr_t stream,
             const Input& window, const Input& weight, const Input& spectrum) {
  const nb::gil_scoped_release release;
  if (is_on_host(in)) {
    plan.execute(memory_of(in), memory_of(out),
                 {memory_of(window), memory_of(weight), memory_of(spectrum)});
    return false;
  }
  plan.execute(pointer_to(in), DevicePointer(out.data()), stream_of(stream),
               {pointer_to(window), pointer_to(weight), pointer_to(spectrum)});
  return is_captured(plan.device(), stream);
}

bool execute_ragged(const fft::RaggedPlan& plan, const Input& in, const Output& out,
                    std::uintptr_t stream) {
  const nb::gil_scoped_release release;
  if (is_on_host(in)) {
    plan.execute(memory_of(in), memory_of(out));
    return false;
  }
  plan.execute(pointer_to(in), DevicePointer(out.data()), stream_of(stream));
  return is_captured(plan.device(), stream);
}

std::string_view relation(const Input& a, const Input& b) {
  const auto x = memory_of(a);
  const auto y = memory_of(b);
  if (a.data() == b.data()) return "same start";
  const bool meet =
      std::less()(x.data(), y.data() + y.size()) && std::less()(y.data(), x.data() + x.size());
  return meet ? "overlapping" : "apart";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(error.kind() == ErrorKind::invalid_input   ? PyExc_ValueError
                    : error.kind() == ErrorKind::out_of_memory ? PyExc_MemoryError
                    : error.kind() == ErrorKind::io            ? PyExc_OSError
                                                               : PyExc_RuntimeError,
                    error.what());
  }
}

void add_descriptions(nb::module_& m) {
  using fft::Layout;
  using fft::Transform;
  add_enum<Precision>(m, "Precision", {"float32", "float64"});
  add_enum<Element>(m, "Element", {"native", "float16", "bfloat16", "int16", "int8", "uint8"});
  add_enum<fft::Kind>(
      m, "Kind",
      {"complex", "real_to_complex", "complex_to_real", "dct1", "dct2", "dct3", "dct4", "dst1",
       "dst2", "dst3", "dst4", "hartley", "real_to_halfcomplex", "halfcomplex_to_real"});
  add_enum<fft::Direction>(m, "Direction", {"forward", "inverse"});
  add_enum<fft::Norm>(m, "Norm", {"backward", "ortho", "forward", "none"});
  add_enum<fft::Result>(m, "Result", {"values", "magnitude", "power"});
  add_enum<fft::Effort>(m, "Effort", {"estimate", "measure", "exhaustive"});
  using Sizes = std::vector<std::int64_t>;
  nb::class_<fft::Multiplier>(m, "Multiplier").def(nb::init<bool, Sizes>());
  nb::class_<Layout>(m, "Layout")
      .def(nb::init<Sizes, Sizes, Element, std::optional<std::int64_t>,
                    std::optional<fft::Multiplier>, bool>(),
           "strides"_a, "shape"_a, "element"_a, "imaginary_offset"_a.none(), "multiplier"_a.none(),
           "is_real"_a);
  nb::class_<Transform>(m, "Transform")
      .def(nb::init<Sizes, std::vector<int>, Precision, fft::Direction, fft::Norm, bool, fft::Kind,
                    Layout, Layout, fft::Result, bool, std::optional<fft::Multiplier>>(),
           "shape"_a, "axes"_a, "precision"_a, "direction"_a, "norm"_a, "in_place"_a, "kind"_a,
           "input"_a, "output"_a, "result"_a, "orthogonal"_a, "spectrum"_a.none());
}

void add_plans(nb::module_& m) {
  const auto unlocked = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<fft::Plan>(m, "Plan")
      .def(
          "__init__",
          [](fft::Plan* plan, const fft::Transform& transform, std::string_view device,
             fft::Effort effort,
             int threads) { new (plan) fft::Plan(transform, Device(device), {effort, threads}); },
          unlocked)
      .def("execute", execute, "x"_a.noconvert(), "out"_a.noconvert(), "stream"_a,
           "window"_a.noconvert().none() = nb::none(), "weight"_a.noconvert().none() = nb::none(),
           "spectrum"_a.noconvert().none() = nb::none())
      .def("describe", &fft::Plan::describe)
      .def("source", &fft::Plan::source)
      .def("workspace_bytes", &fft::Plan::workspace_bytes);
  nb::class_<fft::RaggedPlan>(m, "RaggedPlan")
      .def("__init__",
           [](fft::RaggedPlan* plan,
              const nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>&
                  offsets,
              Precision precision, fft::Direction direction, fft::Norm norm,
              std::string_view device, int threads) {
             const nb::gil_scoped_release release;
             new (plan) fft::RaggedPlan(
                 {{offsets.data(), offsets.data() + offsets.size()}, precision, direction, norm},
                 Device(device), threads);
           })
      .def("execute", execute_ragged, "x"_a.noconvert(), "out"_a.noconvert(), "stream"_a)
      .def("describe", &fft::RaggedPlan::describe);
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, m) {
  nb::set_leak_warnings(false);  // Cached plans rightly live until the process ends.
  nb::register_exception_translator(translate);
  m.attr("__version__") = UNDULA_VERSION;
  nb::class_<DeviceInfo>(m, "DeviceInfo", "A device that can be used. Pass its `id` as `device=`.")
      .def_ro("id", &DeviceInfo::id)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("is_gpu", &DeviceInfo::is_gpu)
      .def_ro("has_float64", &DeviceInfo::has_float64)
      .def_ro("units", &DeviceInfo::units)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
      .def("__repr__",
           [](const DeviceInfo& info) { return "<" + info.id + ": " + info.name + ">"; });
  m.def("devices", devices, "The devices that can be used, best first.");
  // os.environ takes as long as a small transform.
  m.def("preferred_device", [] {
    const char* name = std::getenv("UNDULA_DEVICE");
    return name != nullptr && *name != '\0' ? name : "cpu";
  });
  m.def("prefer_huge_pages",
        [](const Input& array) { runtime::prefer_huge_pages(memory_of(array)); });
  m.def("relation", relation, "a"_a.noconvert(), "b"_a.noconvert());
  m.def(
      "wait", [](std::string_view device) { synchronize(Device(device)); },
      nb::call_guard<nb::gil_scoped_release>());
  add_descriptions(m);
  add_plans(m);
  add_channel(m);
  add_distributed(m);
  add_fdtd(m);
  add_signal(m);
}

}  // namespace undula

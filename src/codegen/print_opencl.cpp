#include <fmt/format.h>

#include <algorithm>

#include "codegen/print.hpp"
#include "codegen/printer.hpp"
#include "core/integers.hpp"

namespace undula::codegen {
namespace {

constexpr std::string_view kNarrowNumbersInOpenCl =
    R"(#define load_half(from) vload_half(0, (__global const half*)(from))
#define store_half(to, value) vstore_half_rte(value, 0, (__global half*)(to))
)";

class OpenClPrinter final : public Printer {
  using Printer::Printer;

  std::string opening() const override {
    const Kernel& k = kernel();
    if (k.shape.cluster > 1) unsupported("OpenCL");
    std::vector<std::string> list;
    std::string pointers;
    if (k.shape.shared_bytes > 0) {
      pointers = fmt::format("  __local float4 on_chip[{}];\n", ceil_div(k.shape.shared_bytes, 16));
    }
    for (const Memory& memory : k.memories) {
      std::string start = "on_chip";
      if (memory.space != Space::shared) {
        list.push_back(fmt::format("{0}char* {1}{2}_buffer, long {2}_offset", qualifier(memory),
                                   memory.space == Space::table ? "restrict " : "", memory.name));
        start = fmt::format("({0}_buffer + {0}_offset)", memory.name);
      }
      pointers +=
          fmt::format("  {0} const {1} = ({0}){2};\n", pointer_type(memory), memory.name, start);
    }
    for (const Scalar& scalar : k.scalars) {
      list.push_back(scalar_type(scalar.type) + " " + scalar.name);
    }
    const bool needs_float64 = std::any_of(k.body.begin(), k.body.end(),
                                           [](const auto& i) { return i.type == Type::float64; });
    return fmt::format(
        "{}{}#pragma OPENCL FP_CONTRACT OFF\n"
        "__kernel __attribute__((reqd_work_group_size({}, 1, 1)))\nvoid {}({}) {{\n{}",
        has_narrow_memory() ? kNarrowNumbersInOpenCl : "",
        needs_float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "", k.shape.threads,
        k.name, fmt::join(list, ", "), pointers);
  }

  std::string intrinsic(const Instruction& i) const override {
    switch (i.op) {
      case Op::thread_index: return "get_local_id(0)";
      case Op::group_index: return "get_group_id(0)";
      case Op::barrier:
        return kernel().shape.threads == 1 ? ""
                                           : "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
      default: unsupported("OpenCL");
    }
  }

  std::string rolled() const override { return "\n#pragma unroll 1\n"; }

  std::string qualifier(const Memory& memory) const override {
    return (memory.space == Space::shared ? "__local " : "__global ") + Printer::qualifier(memory);
  }

  std::string pack(Type type, const std::vector<std::string>& parts) const override {
    return fmt::format("({})({})", value_type(type, static_cast<int>(parts.size())),
                       fmt::join(parts, ", "));
  }
};

}  // namespace

std::string print_opencl(const Kernel& kernel) { return OpenClPrinter(kernel).print(); }

}  // namespace undula::codegen

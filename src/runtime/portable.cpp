#include "runtime/portable.hpp"

#include <fmt/format.h>

#include "codegen/arithmetic.hpp"
#include "codegen/print.hpp"

namespace undula::runtime {
namespace {

// Highway's dispatch gives the compiler each instruction set's fused multiply-add.
constexpr std::string_view kSerialFile = R"(// Written by the build.
#include <cmath>
#include "runtime/portable_function.hpp"
#include "runtime/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "{path}"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace {space}::HWY_NAMESPACE {{
namespace {{
using uint = unsigned;
{functions}
runtime::SerialKernel find(std::string_view name, Precision precision) {{
{cases}  return nullptr;
}}
}}
}}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace {space} {{
HWY_EXPORT(find);
runtime::SerialKernel serial_kernel(std::string_view name, Precision precision) {{
  return HWY_DYNAMIC_DISPATCH(find)(name, precision);
}}
}}
#endif
)";

}  // namespace

void spread(codegen::Value count, const std::function<void(codegen::Value)>& work) {
  codegen::Builder& builder = *count.builder;
  const codegen::Value thread = builder.thread_index();
  const std::int64_t threads = thread.range().high + 1;
  builder.loop(
      (count + (threads - 1) - thread) / threads,
      [&](codegen::Value i) { work(within(i * threads + thread, {0, count.range().high})); }, true);
}

std::string serial_source(std::span<const PortableKernel* const> kernels, const std::string& space,
                          const std::string& path) {
  std::string functions;
  std::string cases;
  for (const PortableKernel* portable : kernels) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      codegen::Kernel kernel = portable->build(precision, 1);
      kernel.name += std::to_string(real_bytes(precision));
      functions += print_serial(kernel);
      cases += fmt::format(
          "  if (name == \"{}\" && real_bytes(precision) == {}) return "
          "runtime::run_serially<{}>;\n",
          portable->name, real_bytes(precision), kernel.name);
    }
  }
  return fmt::format(kSerialFile, fmt::arg("path", path), fmt::arg("space", space),
                     fmt::arg("functions", functions), fmt::arg("cases", cases));
}

}  // namespace undula::runtime

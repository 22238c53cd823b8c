// A program that the build runs: `generate_codelets VARIANT FILE` writes one variant of every
// codelet as C++ over Highway.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "core/atomic_file.hpp"
#include "fft/cpu/codelets.hpp"

namespace undula::fft::cpu {
namespace {

constexpr std::string_view kFile = R"(// Written by generate_codelets.
#include "fft/cpu/codelets.hpp"
#include "runtime/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "{path}"
#include <hwy/foreach_target.h>
#include "runtime/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fft::cpu::HWY_NAMESPACE {{
namespace {{
using namespace runtime::HWY_NAMESPACE;
{functions}
template <class T>
Codelet<T> find(int radix) {{
  switch (radix) {{
{cases}    default: return nullptr;
  }}
}}
Codelet<float> find_float(int radix) {{ return find<float>(radix); }}
Codelet<double> find_double(int radix) {{ return find<double>(radix); }}
}}
}}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::fft::cpu {{
HWY_EXPORT(find_float);
HWY_EXPORT(find_double);
template <>
Codelet<float> find_codelet<float, {variant}>(int radix) {{ return HWY_DYNAMIC_DISPATCH(find_float)(radix); }}
template <>
Codelet<double> find_codelet<double, {variant}>(int radix) {{ return HWY_DYNAMIC_DISPATCH(find_double)(radix); }}
}}
#endif
)";

void generate(size_t number, const std::string& path) {
  const Variant& variant = kVariants.at(number);
  std::string functions;
  std::string cases;
  std::vector<int> radices(kRadices.begin(), kRadices.end());
  radices.push_back(kUntangling);
  for (const int radix : radices) {
    if (!is_generated(variant, radix)) continue;
    functions += codelet_source(radix, variant);
    cases += fmt::format("    case {0}: return radix{0}<hn::ScalableTag<T>>;\n", radix);
  }
  write_file(path, {fmt::format(kFile, fmt::arg("path", path), fmt::arg("functions", functions),
                                fmt::arg("cases", cases), fmt::arg("variant", number))});
}

}  // namespace
}  // namespace undula::fft::cpu

int main(int count, char** arguments) {
  try {
    if (count != 3) throw std::invalid_argument("usage: generate_codelets VARIANT FILE");
    undula::fft::cpu::generate(std::stoul(arguments[1]), arguments[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// A program that the build runs: `generate_codelets VARIANT FILE` writes one variant of every
// codelet as C++ over Highway. The number after the last variant stands for the turning codelets.
#include <fmt/format.h>

#include <string>
#include <vector>

#include "core/atomic_file.hpp"
#include "fft/cpu/codelets.hpp"
#include "fft/math/butterfly.hpp"

namespace undula::fft::cpu {
namespace {

constexpr std::string_view kFile = R"(// Written by generate_codelets.
#include "fft/cpu/codelets.hpp"
#include "runtime/cpu/targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "{path}"
#include <hwy/foreach_target.h>
#include "fft/cpu/turning-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fft::cpu::HWY_NAMESPACE {{
namespace {{
{functions}
template <class T>
{type}<T> find(int key) {{
  switch (key) {{
{cases}    default: return nullptr;
  }}
}}
{type}<float> find_float(int key) {{ return find<float>(key); }}
{type}<double> find_double(int key) {{ return find<double>(key); }}
}}
}}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::fft::cpu {{
HWY_EXPORT(find_float);
HWY_EXPORT(find_double);
{finders}}}
#endif
)";

struct File {
  std::string type, functions{}, cases{}, finders{};
};

File plain_codelets(size_t number) {
  const Variant& variant = kVariants.at(number);
  File file{"Codelet"};
  std::vector<int> radices(kRadices.begin(), kRadices.end());
  radices.push_back(kUntangling);
  for (const int radix : radices) {
    if (!is_generated(variant, radix)) continue;
    file.functions += codelet_source(radix, variant);
    file.cases +=
        fmt::format("    case {}: return {}<hn::ScalableTag<T>>;\n", radix, codelet_name(radix));
  }
  for (const char* real : {"float", "double"}) {
    file.finders += fmt::format(
        "template <> Codelet<{0}> find_codelet<{0}, {1}>(int radix) {{ return "
        "HWY_DYNAMIC_DISPATCH(find_{0})(radix); }}\n",
        real, number);
  }
  return file;
}

File turning_codelets() {
  File file{"TurningCodelet"};
  std::vector<int> counts(kRadices.front() + 1);
  for (const int radix : kRadices) {
    counts[radix] = butterfly_operations(radix);
    file.functions += codelet_source(radix, kVariants[0]);
    for (int number = 0; number < kTurns; ++number) {
      const auto turn = static_cast<Turn>(number);
      if (!is_generated(turn, radix)) continue;
      if (is_real(turn)) file.functions += codelet_source(radix, kVariants[0], turn);
      file.cases += fmt::format(
          "    case kTurns * {0} + {1}: return turning<T, {0}, Turn({1}), "
          "{2}<hn::ScalableTag<T>>>;\n",
          radix, number, codelet_name(radix, turn));
    }
  }
  for (const char* real : {"float", "double"}) {
    file.finders += fmt::format(
        "template <> TurningCodelet<{0}> find_turning_codelet<{0}>(int radix, Turn turn) {{ return "
        "HWY_DYNAMIC_DISPATCH(find_{0})(kTurns * radix + int(turn)); }}\n",
        real);
  }
  file.finders +=
      fmt::format("int codelet_operations(int radix) {{ return std::array{{{}}}[radix]; }}\n",
                  fmt::join(counts, ", "));
  return file;
}

void generate(size_t number, const std::string& path) {
  const File file = number < kVariants.size() ? plain_codelets(number) : turning_codelets();
  write_file(path, {fmt::format(kFile, fmt::arg("path", path), fmt::arg("type", file.type),
                                fmt::arg("functions", file.functions),
                                fmt::arg("cases", file.cases), fmt::arg("finders", file.finders))});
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

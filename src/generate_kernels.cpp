// A program that the build runs: `generate_kernels PART FILE` writes that part of the CPU's code.
#include <map>

#include "channel/math/kernels.hpp"
#include "core/atomic_file.hpp"
#include "fdtd/cpu/rows.hpp"
#include "fdtd/math/portable.hpp"
#include "signal/math/kernels.hpp"

namespace undula {
namespace {

std::string source(const std::string& part, const std::string& path) {
  if (part == "fdtd_rows") return fdtd::cpu::rows_source(path);
  if (part == "fdtd_portable")
    return runtime::serial_source(fdtd::kPortableKernels, "undula::fdtd", path);
  const std::map<std::string, std::vector<runtime::TeamKernel> (*)()> lists{
      {"channel_response", channel::response_kernels},
      {"channel_sinr", channel::sinr_kernels},
      {"channel_fading", channel::fading_kernels},
      {"signal", signal::signal_kernels}};
  return runtime::vector_source(lists.at(part)(), "undula::" + part, path);
}

}  // namespace
}  // namespace undula

int main(int count, char** arguments) {
  try {
    if (count != 3) throw std::invalid_argument("usage: generate_kernels PART FILE");
    undula::write_file(arguments[2], {undula::source(arguments[1], arguments[2])});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// A program that the build runs: `generate_fdtd rows|portable FILE` writes that part of the CPU's
// code.
#include "core/atomic_file.hpp"
#include "fdtd/cpu/rows.hpp"
#include "fdtd/math/portable.hpp"

int main(int count, char** arguments) {
  using namespace undula;
  try {
    if (count != 3) throw std::invalid_argument("usage: generate_fdtd rows|portable FILE");
    const std::string path = arguments[2];
    write_file(path, {std::string_view(arguments[1]) == "rows"
                          ? fdtd::cpu::rows_source(path)
                          : runtime::serial_source(fdtd::kPortableKernels, "undula::fdtd", path)});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

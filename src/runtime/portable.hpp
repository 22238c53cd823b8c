#pragma once

#include <span>
#include <string>
#include <undula/precision.hpp>

#include "codegen/builder.hpp"

// Kernels that are written once for all devices. They take every size as an argument and use no
// shared memory, so the build can compile them for the CPU, where a group is one thread.
namespace undula::runtime {

struct PortableKernel {
  const char* name;
  void (*emit)(codegen::Builder& builder, codegen::Type real);

  codegen::Kernel build(Precision precision, int threads) const {
    codegen::Builder builder(name, {.threads = threads});
    emit(builder, codegen::real_type(precision));
    return builder.finish();
  }
};

// Calls work(i) for each i below `count`, shared among the threads of a group.
void spread(codegen::Value count, const std::function<void(codegen::Value)>& work);

// The text of a C++ file, to be saved at `path`, that defines in namespace `space`
//   SerialKernel serial_kernel(std::string_view name, Precision precision).
std::string serial_source(std::span<const PortableKernel* const> kernels, const std::string& space,
                          const std::string& path);

}  // namespace undula::runtime

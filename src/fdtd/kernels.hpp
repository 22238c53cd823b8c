#pragma once

#include <map>

#include "fdtd/math/portable.hpp"
#include "runtime/portable_function.hpp"

namespace undula::fdtd {

// Defined by a generated file.
runtime::SerialKernel serial_kernel(std::string_view name, Precision precision);

// The portable kernels on one device, each compiled when it is first used.
class Kernels {
 public:
  Kernels(Device device, Precision precision, int threads)
      : device_(std::move(device)), precision_(precision), threads_(threads) {}

  const Device& device() const { return device_; }
  Precision precision() const { return precision_; }

  const runtime::PortableFunction& operator[](const runtime::PortableKernel& kernel) const {
    return functions_.try_emplace(&kernel, kernel, serial_kernel, device_, precision_, threads_)
        .first->second;
  }

 private:
  Device device_;
  Precision precision_;
  int threads_;
  mutable std::map<const runtime::PortableKernel*, runtime::PortableFunction> functions_;
};

}  // namespace undula::fdtd

#pragma once

#include <undula/device.hpp>

#include "fft/gpu/hooks.hpp"
#include "fft/gpu/schedule.hpp"

namespace undula::fft::gpu {

struct GeneratedKernel {
  codegen::Kernel kernel;
  std::vector<Binding> bindings;  // One for each memory parameter.
  std::vector<int64_t> scalars;
  int64_t groups = 0;
};

GeneratedKernel generate(const Problem& problem, const Schedule& schedule,
                         const DeviceInfo& device);

// The shared memory that a group may have if `resident` are to fit a unit.
int64_t shared_budget(const DeviceInfo& device, int resident);

}  // namespace undula::fft::gpu

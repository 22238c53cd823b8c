#pragma once

#include <undula/device.hpp>

#include "fft/gpu/parameters.hpp"
#include "fft/gpu/schedule.hpp"

namespace undula::fft::gpu {

GeneratedKernel generate(const Problem& problem, const Schedule& schedule,
                         const DeviceInfo& device);

// Which tile a group works on, in a kernel that has other work too.
struct Assignment {
  Value chunk{}, tile{};    // In a pipeline: the chunk, and the tile within it.
  Value count{}, starts{};  // Of listed transforms: how many, and where in Slot::starts they begin.
};

void emit_tile(const Problem& problem, const Schedule& schedule, const DeviceInfo& device,
               Parameters& parameters, const Assignment& assignment);

codegen::LaunchShape launch_shape(const Sharing& sharing, const DeviceInfo& device);

// The shared memory that a group may have if `resident` are to fit a unit.
int64_t shared_budget(const DeviceInfo& device, int resident);

}  // namespace undula::fft::gpu

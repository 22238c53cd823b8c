#pragma once

#include <undula/device.hpp>

#include "fft/gpu/parameters.hpp"
#include "fft/gpu/schedule.hpp"

namespace undula::fft::gpu {

GeneratedKernel generate(const Problem& problem, const Schedule& schedule,
                         const DeviceInfo& device);

// One tile of a batch of listed transforms: how many it has, and where in Slot::starts they begin.
struct ListedTile {
  Value count, starts;
};

// Adds the work on such a tile to a kernel that has other work too.
void emit_listed_tile(const Problem& problem, const Schedule& schedule, const DeviceInfo& device,
                      Parameters& parameters, const ListedTile& tile);

// The shared memory that a group may have if `resident` are to fit a unit.
int64_t shared_budget(const DeviceInfo& device, int resident);

}  // namespace undula::fft::gpu

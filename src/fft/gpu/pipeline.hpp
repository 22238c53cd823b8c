#pragma once

#include "fft/gpu/parameters.hpp"
#include "fft/target.hpp"

// Several passes in one kernel. A group draws a ticket, which names a pass, a chunk and a tile, and
// waits until the pass before has finished that chunk. It only ever waits for earlier tickets,
// whose groups are running or done, so no order of starting groups and no other work can stall it.
namespace undula::fft::gpu {

// Empty if groups may not wait for one another.
std::vector<Sharing> pipeline_launches(const DeviceInfo& device);

bool lay_pipeline(Recipe& recipe, const Solution& passes, const DeviceInfo& device);
std::string describe_pipeline(const Solution& pipeline, const DeviceInfo& device);
GeneratedKernel generate_pipeline(const Solution& pipeline, const DeviceInfo& device);

}  // namespace undula::fft::gpu

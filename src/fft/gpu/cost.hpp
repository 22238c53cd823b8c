#pragma once

#include <undula/device.hpp>

#include "fft/gpu/tile.hpp"
#include "fft/recipe.hpp"
#include "tune/model.hpp"

namespace undula::fft::gpu {

// An estimate of the registers that a thread needs so as not to spill.
int registers_needed(const Problem& problem, const Tile& tile, int threads);

// From 0 to 1, how far shared memory squeezes the level 1 cache, through which all loads pass.
double crowding(const DeviceInfo& device, int64_t shared_bytes, int resident);

Demand count_demand(const Problem& problem, const Schedule& schedule, const Tile& tile,
                    const DeviceInfo& device);

// The trips to memory that a pipeline takes after all, if it keeps this much between its passes.
Demand overflow(const Problem& problem, int64_t kept_bytes, int64_t ring_bytes,
                const DeviceInfo& device);

// The time of one launch that moves a problem's points and does nothing else.
double least_seconds(const Problem& problem, const DeviceInfo& device,
                     std::span<const double> weights);

double price(const Demand& demand, std::span<const double> weights);

tune::Model default_model();

}  // namespace undula::fft::gpu

#pragma once

#include <undula/device.hpp>

#include "fft/gpu/tile.hpp"
#include "fft/recipe.hpp"
#include "tune/model.hpp"

namespace undula::fft::gpu {

// An estimate of the registers that a thread needs so as not to spill.
int registers_needed(const Problem& problem, const Tile& tile, int threads);

Demand count_demand(const Problem& problem, const Schedule& schedule, const Tile& tile,
                    const DeviceInfo& device);

// The demand of one launch that moves a problem's points and does nothing else.
Demand least_demand(const Problem& problem, const DeviceInfo& device);

double price(const Demand& demand, std::span<const double> weights);

tune::Model default_model();

}  // namespace undula::fft::gpu

#pragma once

#include <undula/device.hpp>

#include "fft/cpu/schedule.hpp"
#include "fft/recipe.hpp"
#include "tune/model.hpp"

namespace undula::fft::cpu {

Demand count_demand(const Problem& problem, const Schedule& schedule, int lanes,
                    const DeviceInfo& device);

// What it takes to bring a problem's chunks into the cache that holds one.
Demand untangling_demand(const Problem& problem, int threads, int lanes, const DeviceInfo& device);
Demand streaming_demand(const Problem& problem, const Step& chunks, const DeviceInfo& device);

// The arithmetic and the traffic that no solution avoids.
Demand least_demand(const Problem& problem, int lanes, const DeviceInfo& device);

double price(const Demand& demand, std::span<const double> weights);

tune::Model default_model();

}  // namespace undula::fft::cpu

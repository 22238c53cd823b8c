#pragma once

#include <undula/device.hpp>

#include "fft/recipe.hpp"

namespace undula::fft::gpu {

inline constexpr int kLargestPrimeRadix = 61;

// The schedules that fit the device and are worth pricing.
std::vector<Recipe> on_chip(const Problem& problem, const DeviceInfo& device,
                            std::span<const int64_t> wanted = {});

}  // namespace undula::fft::gpu

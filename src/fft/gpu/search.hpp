#pragma once

#include <undula/device.hpp>

#include "codegen/ir.hpp"
#include "fft/recipe.hpp"

namespace undula::fft::gpu {

inline constexpr int kLargestPrimeRadix = 61;

// The schedules that fit the device and are worth pricing, of one shape if that is given.
std::vector<Recipe> on_chip(const Problem& problem, const DeviceInfo& device,
                            const std::optional<codegen::LaunchShape>& shape = {});

}  // namespace undula::fft::gpu

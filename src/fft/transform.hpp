#pragma once

#include <undula/fft.hpp>

#include "fft/problem.hpp"

namespace undula::fft {

// Checks what a user asked for, and states it as a normalised problem.
Problem problem_for(const Transform& transform, const DeviceInfo& device, int threads);

}  // namespace undula::fft

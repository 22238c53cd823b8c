#pragma once

#include "fft/target.hpp"

namespace undula::fft::gpu {

// For any device that compiles kernels at run time.
std::shared_ptr<const Target> make_target(const Device& device);

}  // namespace undula::fft::gpu

#pragma once

#include "fft/gpu/parameters.hpp"
#include "fft/target.hpp"

namespace undula::fft::gpu {

// Compiles a kernel and puts its tables on the device.
std::unique_ptr<Pass> make_pass(const GeneratedKernel& generated, Precision precision,
                                const Device& device);

}  // namespace undula::fft::gpu

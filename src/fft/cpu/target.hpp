#pragma once

#include "fft/target.hpp"

namespace undula::fft::cpu {

std::shared_ptr<const Target> make_target(const Device& device);

}  // namespace undula::fft::cpu

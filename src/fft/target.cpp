#include "fft/target.hpp"

#include "fft/cpu/target.hpp"
#include "fft/gpu/target.hpp"

namespace undula::fft {

std::shared_ptr<const Target> make_target(const Device& device) {
  return device.info().backend == Backend::cpu ? cpu::make_target(device)
                                               : gpu::make_target(device);
}

}  // namespace undula::fft

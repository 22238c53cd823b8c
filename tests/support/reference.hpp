#pragma once

#include <functional>
#include <undula/fft.hpp>

namespace undula::test {

// The promised bound on the relative L2 error of a transform.
double error_bound(const fft::Transform& transform);

// Runs a transform from one buffer to another, which are the same if it is in place. The pointers
// are to the elements whose indices are zero.
using Runner = std::function<void(DevicePointer in, DevicePointer out, const fft::Extras& extras)>;

// The relative L2 error against support/exact.hpp, pooled over at least 4,096 Gaussian samples,
// less what rounding to a narrow output must add. With `unaligned`, every array starts one real
// number late. Throws if the runner changes the input of a transform out of place, or an output's
// gaps.
double measured_error(const fft::Transform& transform, const Device& device, const Runner& run,
                      bool unaligned = false);

// That error for the default plan, as a share of the bound.
double share_of_bound(const fft::Transform& transform, const Device& device,
                      const fft::Options& options = {}, bool unaligned = false);

std::string describe(const fft::Transform& transform);

}  // namespace undula::test

#pragma once

#include <undula/signal.hpp>

#include "runtime/team_function.hpp"
#include "runtime/visit.hpp"

// The callers' arrays, and where kernels run.
namespace undula::signal {

using Sizes = std::vector<std::int64_t>;

// With its strides given. It is not empty.
Samples checked(Samples samples, Precision precision, const char* name);
runtime::Extent extent_of(const Samples& samples, Precision precision, const char* name);

// One input and its result.
struct Passage {
  Passage(const Samples& samples, Precision precision, Sizes shape, bool gives_complex);

  void check(const Device& device, DevicePointer from, DevicePointer to) const;
  // Calls run(from, to) with host arrays as the device sees them.
  void visit(const Device& device, fft::HostInput from, fft::HostOutput to,
             const std::function<void(DevicePointer, DevicePointer)>& run) const;

  Sizes result_shape;
  runtime::Extent in, out;
};

runtime::Site site_for(const Device& device, Precision precision, const Options& options);

Buffer complex_buffer(const Device& device, Precision precision,
                      std::span<const std::complex<double>> numbers);

}  // namespace undula::signal

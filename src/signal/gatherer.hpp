#pragma once

#include <mutex>

#include "runtime/shared_buffer.hpp"
#include "signal/arrays.hpp"

namespace undula::signal {

// Brings a few numbers from a device to the host.
class Gatherer {
 public:
  explicit Gatherer(const runtime::Site& site);

  // For each start, `count` reals that are `step` apart. It waits for the stream.
  std::vector<double> operator()(DevicePointer from, const Sizes& starts, std::int64_t count,
                                 std::int64_t step, const Stream& stream) const;

 private:
  runtime::Site site_;
  runtime::TeamFunction function_;
  mutable std::mutex mutex_;
  mutable runtime::SharedBuffer starts_, numbers_;
};

// Where the parabola through the logarithms of three powers peaks, from the middle one. It is 0
// unless that is the highest.
double peak_offset(double before, double middle, double after);

}  // namespace undula::signal

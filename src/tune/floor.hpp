#pragma once

#include <vector>

#include "runtime/driver.hpp"

namespace undula::tune {

// The ways we know to copy memory on a device. The fastest of them is the floor of any work that
// reads and writes as much. Both places are at multiples of 16 bytes.
std::vector<runtime::Work> copies(const Device& device, DevicePointer to, DevicePointer from,
                                  std::int64_t bytes, int cpu_threads);

}  // namespace undula::tune

#pragma once

#include <undula/device.hpp>
#include <undula/precision.hpp>

#include "core/integers.hpp"

// Tables on a device.
namespace undula {

// Numbers in the precision of the lattice.
Buffer real_buffer(const Device& device, Precision precision, std::span<const double> numbers);
void upload_reals(const Device& device, DevicePointer to, Precision precision,
                  std::span<const double> numbers);
std::vector<double> download_reals(const Device& device, Precision precision, DevicePointer from,
                                   int64_t count);
Buffer zeroed_buffer(const Device& device, int64_t bytes);

template <class T>
Buffer buffer_of(const Device& device, const std::vector<T>& items) {
  return items.empty() ? Buffer(device, 16) : Buffer(device, std::as_bytes(std::span(items)));
}

}  // namespace undula

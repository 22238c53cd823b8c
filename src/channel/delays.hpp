#pragma once

#include "channel/frequencies.hpp"
#include "runtime/buffers.hpp"
#include "runtime/visit.hpp"

// Delays in float64, which a device that lacks it takes as two floats each.
namespace undula::channel {

inline Buffer delay_buffer(const Device& device, std::span<const double> delays) {
  if (device.info().has_float64) return real_buffer(device, Precision::float64, delays);
  return real_buffer(device, Precision::float32, split(delays, Precision::float32));
}

inline DevicePointer visiting_delays(runtime::Visit& visit, const Device& device,
                                     const runtime::Extent& extent, fft::HostInput delays) {
  if (device.info().has_float64 || extent.real_bytes == 4 || delays.real_bytes == 4)
    return visit.input(extent, delays);
  const std::vector<double> parts =
      split({reinterpret_cast<const double*>(delays.bytes.data()), delays.bytes.size() / 8},
            Precision::float32);
  const std::vector<float> singles(parts.begin(), parts.end());
  return visit.input(extent, std::as_bytes(std::span(singles)));
}

}  // namespace undula::channel

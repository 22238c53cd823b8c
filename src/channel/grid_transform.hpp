#pragma once

#include <undula/channel.hpp>

namespace undula::channel {

// The response of taps on a sample grid as an FFT, padded at its input and cut at its output.
class GridTransform {
 public:
  // Its length, if the frequencies are neighbouring bins of one that holds all the taps.
  static std::optional<std::int64_t> length_for(const Response& response);
  // By their operations: both move the same bytes.
  static bool beats_direct_sum(const Response& response, std::int64_t length,
                               const DeviceInfo& device);

  GridTransform(const Response& response, std::int64_t length, const Device& device, int threads);

  void run(DevicePointer gains, DevicePointer result, void* stream) const;
  std::string describe() const { return plan_->describe(); }

 private:
  std::optional<Buffer> window_, weight_;
  std::optional<fft::Plan> plan_;
};

}  // namespace undula::channel

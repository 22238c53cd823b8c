#include "runtime/buffers.hpp"

#include "runtime/driver.hpp"

namespace undula {

Buffer real_buffer(const Device& device, Precision precision, std::span<const double> numbers) {
  Buffer buffer(device, std::max<int64_t>(4, std::ssize(numbers)) * real_bytes(precision));
  upload_reals(device, buffer.pointer(), precision, numbers);
  return buffer;
}

void upload_reals(const Device& device, DevicePointer to, Precision precision,
                  std::span<const double> numbers) {
  if (numbers.empty()) return;
  if (precision == Precision::float64)
    return device.driver().upload(to, std::as_bytes(numbers), nullptr);
  const std::vector<float> singles(numbers.begin(), numbers.end());
  device.driver().upload(to, std::as_bytes(std::span(singles)), nullptr);
}

std::vector<double> download_reals(const Device& device, Precision precision, DevicePointer from,
                                   int64_t count) {
  const auto download = [&](auto numbers) {
    if (count > 0)
      device.driver().download(std::as_writable_bytes(std::span(numbers)), from, nullptr);
    return numbers;
  };
  if (precision == Precision::float64) return download(std::vector<double>(count));
  const auto singles = download(std::vector<float>(count));
  return {singles.begin(), singles.end()};
}

Buffer zeroed_buffer(const Device& device, int64_t bytes) {
  Buffer buffer(device, std::max<int64_t>(bytes, 16));
  device.driver().clear(buffer.pointer(), buffer.bytes(), nullptr);
  return buffer;
}

}  // namespace undula

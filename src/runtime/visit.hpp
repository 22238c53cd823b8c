#pragma once

#include <undula/fft.hpp>

namespace undula::runtime {

// The memory of a strided array, in bytes from the element whose indices are all zero.
struct Extent {
  const char* name = "";
  int real_bytes = 4, element_bytes = 4;
  std::int64_t low = 0, high = 0;

  static Extent dense(const char* name, Precision precision, bool is_complex, std::int64_t count);
  static Extent strided(const char* name, Precision precision, bool is_complex,
                        std::span<const std::int64_t> shape, std::span<const std::int64_t> strides);
  std::int64_t bytes() const { return high - low; }
};

std::vector<std::int64_t> row_major(std::span<const std::int64_t> shape);

// Refuses a device's array that is missing or misaligned, or an output that overlaps an input.
void check_pointer(const Device& device, const Extent& extent, DevicePointer pointer);
void check_apart(const Device& device, const Extent& out, DevicePointer written, const Extent& in,
                 DevicePointer read);

// A visit of the host's arrays to a device. The CPU works on them where they are.
class Visit {
 public:
  explicit Visit(Device device) : device_(std::move(device)) {}

  DevicePointer input(const Extent& extent, fft::HostInput array);
  DevicePointer output(const Extent& extent, fft::HostOutput array);
  // Waits for the default stream, and brings the outputs home.
  void finish() const;

 private:
  Device device_;
  std::vector<Buffer> inputs_;
  std::vector<std::pair<Buffer, std::span<std::byte>>> outputs_;
};

}  // namespace undula::runtime

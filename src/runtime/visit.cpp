#include "runtime/visit.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::runtime {
namespace {

template <class Byte>
std::span<Byte> checked(const Extent& extent, fft::HostArray<Byte> array) {
  require(array.real_bytes == 0 || array.real_bytes == extent.real_bytes || extent.bytes() == 0,
          "{}: the numbers have {} bits but the plan is for {}", extent.name, 8 * array.real_bytes,
          8 * extent.real_bytes);
  require(std::ssize(array.bytes) >= extent.bytes(), "{}: there are {} bytes but the plan needs {}",
          extent.name, array.bytes.size(), extent.bytes());
  return array.bytes.first(extent.bytes());
}

// OpenCL's buffers are handles, and start at aligned addresses.
std::uintptr_t address(const Device& device, DevicePointer pointer) {
  const bool is_handle = device.info().backend == Backend::opencl;
  return (is_handle ? 0 : reinterpret_cast<std::uintptr_t>(pointer.memory)) + pointer.offset;
}

}  // namespace

Extent Extent::dense(const char* name, Precision precision, bool is_complex, int64_t count) {
  return strided(name, precision, is_complex, std::array{count}, std::array{int64_t{1}});
}

Extent Extent::strided(const char* name, Precision precision, bool is_complex,
                       std::span<const int64_t> shape, std::span<const int64_t> strides) {
  Extent extent{name, undula::real_bytes(precision),
                undula::real_bytes(precision) * (is_complex ? 2 : 1)};
  if (std::ranges::contains(shape, 0)) return extent;
  extent.high = extent.element_bytes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t reach =
        checked_multiply(checked_multiply(shape[axis] - 1, strides[axis]), extent.element_bytes);
    int64_t& end = reach < 0 ? extent.low : extent.high;
    end = checked_add(end, reach);
  }
  require(extent.high < int64_t{1} << 46 && extent.low > -(int64_t{1} << 46),
          "{}: the array is larger than 64 TiB", name);
  return extent;
}

std::vector<int64_t> row_major(std::span<const int64_t> shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = checked_multiply(strides[axis], shape[axis]);
  return strides;
}

void check_pointer(const Device& device, const Extent& extent, DevicePointer pointer) {
  if (extent.bytes() == 0) return;
  require(pointer.memory != nullptr, "{}: the pointer is null", extent.name);
  const int unit = device.info().backend == Backend::cpu ? extent.real_bytes : extent.element_bytes;
  require(address(device, pointer) % unit == 0, "{}: the address is not a multiple of {} bytes",
          extent.name, unit);
}

void check_apart(const Device& device, const Extent& out, DevicePointer written, const Extent& in,
                 DevicePointer read) {
  if (out.bytes() == 0 || in.bytes() == 0 ||
      (device.info().backend == Backend::opencl && written.memory != read.memory))
    return;
  const auto lead = static_cast<int64_t>(address(device, written) - address(device, read));
  require(lead + out.low >= in.high || lead + out.high <= in.low, "{} and {} overlap", out.name,
          in.name);
}

DevicePointer Visit::input(const Extent& extent, fft::HostInput array) {
  const auto bytes = checked(extent, array);
  if (bytes.empty()) return {};
  if (device_.info().backend == Backend::cpu) return DevicePointer(bytes.data(), -extent.low);
  return inputs_.emplace_back(device_, bytes).pointer() + -extent.low;
}

DevicePointer Visit::output(const Extent& extent, fft::HostOutput array) {
  const auto bytes = checked(extent, array);
  if (bytes.empty()) return {};
  if (device_.info().backend == Backend::cpu) return DevicePointer(bytes.data(), -extent.low);
  return outputs_.emplace_back(Buffer(device_, extent.bytes()), bytes).first.pointer() +
         -extent.low;
}

void Visit::finish() const {
  for (const auto& [buffer, home] : outputs_) buffer.download(home);
  synchronize(device_);
}

}  // namespace undula::runtime

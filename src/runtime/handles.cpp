// The public handles to a device, its streams and its memory.
#include "core/error.hpp"
#include "runtime/driver.hpp"

namespace undula {

const DeviceInfo& Device::info() const { return driver_->info(); }

void* Device::native_context() const { return driver_->native_context(); }

Stream::Stream(const Device& device)
    : native_(device.driver().create_stream()),
      owner_(native_, [device](void* stream) { device.driver().destroy_stream(stream); }) {}

Stream Stream::borrow(void* native) {
  Stream stream;
  stream.native_ = native;
  return stream;
}

void synchronize(const Device& device, const Stream& stream) {
  device.driver().synchronize(stream.native());
}

Buffer::Buffer(const Device& device, std::int64_t bytes) : device_(device), bytes_(bytes) {
  require(bytes >= 0, "a buffer cannot have {} bytes", bytes);
  if (bytes == 0) return;
  const DeviceInfo& info = device.info();
  void* memory = bytes <= info.memory_bytes ? device.driver().allocate(bytes) : nullptr;
  if (memory == nullptr) {
    constexpr double kMebibyte = 1 << 20;
    fail(ErrorKind::out_of_memory,
         "out of memory on {}: {:.0f} MiB more are not to be had of {:.0f}", info.id,
         static_cast<double>(bytes) / kMebibyte,
         static_cast<double>(info.memory_bytes) / kMebibyte);
  }
  memory_ = {memory, [device](void* held) { device.driver().release(held); }};
}

Buffer::Buffer(const Device& device, std::span<const std::byte> data)
    : Buffer(device, std::ssize(data)) {
  upload(data);
}

void Buffer::upload(std::span<const std::byte> from, const Stream& stream) const {
  require(std::ssize(from) <= bytes_, "{} bytes do not fit a buffer of {}", from.size(), bytes_);
  if (!from.empty()) device_.driver().upload(pointer(), from, stream.native());
}

void Buffer::download(std::span<std::byte> to, const Stream& stream) const {
  require(std::ssize(to) <= bytes_, "a buffer of {} bytes does not hold {}", bytes_, to.size());
  if (!to.empty()) device_.driver().download(to, pointer(), stream.native());
}

}  // namespace undula

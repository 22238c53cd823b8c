#pragma once

#include "runtime/cpu/host_driver.hpp"

namespace undula::runtime {

// Memory that the host and a device both use: the same, or a copy on each.
class SharedBuffer {
 public:
  // What a kernel touches once and little of is quicker left on the host, where CUDA can reach it.
  SharedBuffer(const Device& device, std::int64_t bytes, bool is_touched_once = false)
      : device_(device), bytes_(bytes) {
    const Backend backend = device.info().backend;
    if (backend != Backend::cpu) pinned_ = device.driver().allocate_pinned(bytes);
    if (!is_touched_once || !device.info().reaches_pinned_memory) buffer_.emplace(device, bytes);
  }

  std::span<std::byte> host() const {
    return {pinned_ ? pinned_.get() : host_address(pointer()), static_cast<std::size_t>(bytes_)};
  }
  DevicePointer pointer() const {
    return buffer_ ? buffer_->pointer() : DevicePointer(pinned_.get());
  }

  // These bring one side up to date with the first `bytes` of the other. The second waits.
  void send(std::int64_t bytes, const Stream& stream) const {
    if (pinned_ && buffer_) buffer_->upload(host().first(bytes), stream);
  }
  void fetch(std::int64_t bytes, const Stream& stream) const {
    pinned_&& buffer_ ? buffer_->download(host().first(bytes), stream)
                      : synchronize(device_, stream);
  }

 private:
  Device device_;
  std::int64_t bytes_;
  std::shared_ptr<std::byte> pinned_;
  std::optional<Buffer> buffer_;
};

}  // namespace undula::runtime

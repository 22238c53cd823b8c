#pragma once

#include "runtime/driver.hpp"

namespace undula::runtime {

// A device whose memory is the host's.
class HostDriver : public Driver {
 public:
  using Driver::Driver;

  void* allocate(std::int64_t bytes) override;
  void release(void* memory) noexcept override;
  void upload(DevicePointer to, std::span<const std::byte> from, void* stream) override;
  void download(std::span<std::byte> to, DevicePointer from, void* stream) override;
  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes, void* stream) override;
  void clear(DevicePointer words, std::int64_t bytes, void* stream) override;
};

// For memory that is yet to be touched. Small pages take longer to make than most passes over them.
void prefer_huge_pages(std::span<std::byte> memory);

template <class T = std::byte>
T* host_address(DevicePointer pointer) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(pointer.memory) + pointer.offset);
}

}  // namespace undula::runtime

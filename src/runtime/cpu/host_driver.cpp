#include "runtime/cpu/host_driver.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "core/integers.hpp"

namespace undula::runtime {

constexpr int64_t kHugePage = 2 << 20;

void prefer_huge_pages(std::span<std::byte> memory) {
  void* start = memory.data();
  size_t bytes = memory.size();
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void* HostDriver::allocate(int64_t bytes) {
  constexpr int64_t kLine = 128;
  const int64_t alignment = bytes >= kHugePage ? kHugePage : kLine;
  const int64_t size = round_up(bytes, alignment);
  void* memory = std::aligned_alloc(alignment, size);
  if (memory != nullptr)
    prefer_huge_pages({static_cast<std::byte*>(memory), static_cast<size_t>(size)});
  return memory;
}

void HostDriver::release(void* memory) noexcept { std::free(memory); }

void HostDriver::upload(DevicePointer to, std::span<const std::byte> from, void* /*stream*/) {
  std::memcpy(host_address(to), from.data(), from.size());
}

void HostDriver::download(std::span<std::byte> to, DevicePointer from, void* /*stream*/) {
  std::memcpy(to.data(), host_address(from), to.size());
}

void HostDriver::copy(DevicePointer to, DevicePointer from, int64_t bytes, void* /*stream*/) {
  std::memcpy(host_address(to), host_address(from), bytes);
}

void HostDriver::clear(DevicePointer words, int64_t bytes, void* /*stream*/) {
  std::memset(host_address(words), 0, bytes);
}

}  // namespace undula::runtime

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <undula/error.hpp>
#include <vector>

namespace undula {

namespace runtime {
class Driver;
}

enum class Backend { cpu, cuda, opencl };

/// What a device is, and its limits as it reports them. A unit is a core or a multiprocessor.
struct DeviceInfo {
  Backend backend = Backend::cpu;
  std::string id;      ///< What `Device` takes: "cpu", "cuda:0", "opencl:1".
  std::string name;    ///< The maker's name for it.
  std::string driver;  ///< The versions of its driver and compiler, or the CPU's instruction set.
  bool is_gpu = false;
  bool has_float64 = true;
  int units = 1;
  int vector_bytes = 16;  ///< Of one SIMD register, or of one float in every thread of a warp.
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;  ///< The cache that all units share.

  int threads_per_group = 1;
  int threads_per_unit = 1;
  int registers_per_unit = 0;
  std::int64_t local_bytes_per_group = 0;  ///< Shared memory; on a CPU, the level 1 cache.
  std::int64_t local_bytes_per_unit = 0;   ///< The same for all groups; the level 2 cache.
  int groups_per_cluster = 1;
  bool has_bulk_copies = false;
  bool stages_loads = false;     ///< Whether loads can go to shared memory while a thread goes on.
  bool groups_may_wait = false;  ///< Whether a group that has started is sure to go on.
  bool starts_kernels_early = false;
  bool shares_host_memory = false;
  bool reaches_pinned_memory = false;  ///< Whether kernels can use it at its host address.
};

/// The devices that can be used, best first. The CPU is always among them.
UNDULA_API std::vector<DeviceInfo> devices();

/// A handle to a device. Copies share it, and it is safe to use from any thread.
class UNDULA_API Device {
 public:
  /// `id` is "auto", "cpu", "cuda[:N]" or "opencl[:N]". "auto" follows UNDULA_DEVICE if that is
  /// set, and otherwise takes a GPU if there is one. "cuda:current" is what cudaSetDevice chose.
  explicit Device(std::string_view id = "auto");
  explicit Device(std::shared_ptr<runtime::Driver> driver) : driver_(std::move(driver)) {}

  const DeviceInfo& info() const;
  /// The CUcontext (the primary one, which the CUDA runtime uses too) or the cl_context.
  void* native_context() const;
  runtime::Driver& driver() const { return *driver_; }

 private:
  std::shared_ptr<runtime::Driver> driver_;
};

/// A place in a device's memory: a CUDA pointer, a host pointer on the CPU, or a cl_mem, and an
/// offset in bytes.
struct DevicePointer {
  DevicePointer() = default;
  explicit DevicePointer(const void* start, std::int64_t bytes = 0)
      : memory(const_cast<void*>(start)), offset(bytes) {}
  DevicePointer operator+(std::int64_t bytes) const {
    return DevicePointer(memory, offset + bytes);
  }

  void* memory = nullptr;
  std::int64_t offset = 0;
};

/// A queue whose work runs in order. Work on the CPU is done before the call returns.
class UNDULA_API Stream {
 public:
  /// The device's default stream.
  Stream() = default;
  /// A new stream.
  explicit Stream(const Device& device);
  /// The caller's own cudaStream_t or in-order cl_command_queue, which stays the caller's.
  static Stream borrow(void* native);

  void* native() const { return native_; }

 private:
  void* native_ = nullptr;
  std::shared_ptr<void> owner_;
};

/// Waits until the stream's work is done.
UNDULA_API void synchronize(const Device& device, const Stream& stream = {});

/// Memory on a device, freed with its last handle.
class UNDULA_API Buffer {
 public:
  Buffer(const Device& device, std::int64_t bytes);
  /// A buffer that holds a copy of `data`.
  Buffer(const Device& device, std::span<const std::byte> data);

  std::int64_t bytes() const { return bytes_; }
  DevicePointer pointer() const { return DevicePointer(memory_.get()); }

  /// These copy from or to the start of the buffer after the stream's earlier work, and wait.
  void upload(std::span<const std::byte> from, const Stream& stream = {}) const;
  void download(std::span<std::byte> to, const Stream& stream = {}) const;

 private:
  Device device_;
  std::int64_t bytes_;
  std::shared_ptr<void> memory_;
};

}  // namespace undula

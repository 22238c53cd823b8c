#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/shared_library.hpp"

// The part of CUDA's driver interface that we call, so that building needs no CUDA.
namespace undula::runtime::cuda {

using Status = int;
using Handle = void*;
using Address = std::uint64_t;

inline constexpr Status kOutOfMemory = 2;

enum class Attribute : int {
  threads_per_block = 1,
  warp_size = 10,
  multiprocessors = 16,
  l2_bytes = 38,
  threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76,
  shared_bytes_per_multiprocessor = 81,
  registers_per_multiprocessor = 82,
  shared_bytes_per_block_opt_in = 97,
  unified_addressing = 41,
  cluster_launch = 120,
};

enum class FunctionAttribute : int {
  local_bytes = 3,
  dynamic_shared_bytes = 8,
  shared_percent = 9,
  allow_large_clusters = 14
};

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr int kCaptureThreadLocal = 1;

struct LaunchAttribute {
  int id;
  alignas(8) std::array<int, 16> value;
};
inline constexpr LaunchAttribute kOverlapEarlierKernel{6, {1}};

struct LaunchConfig {
  std::array<unsigned, 3> groups, threads;
  unsigned shared_bytes;
  Handle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct Api {
  SharedLibrary library{"NVIDIA's driver", {"libcuda.so.1"}};

  Status (*init)(unsigned) = library["cuInit"];
  Status (*version)(int*) = library["cuDriverGetVersion"];
  Status (*error_string)(Status, const char**) = library["cuGetErrorString"];
  Status (*device_count)(int*) = library["cuDeviceGetCount"];
  Status (*device)(int*, int) = library["cuDeviceGet"];
  Status (*device_name)(char*, int, int) = library["cuDeviceGetName"];
  Status (*device_memory)(std::size_t*, int) = library["cuDeviceTotalMem_v2"];
  Status (*device_attribute)(int*, Attribute, int) = library["cuDeviceGetAttribute"];

  Status (*retain_primary_context)(Handle*, int) = library["cuDevicePrimaryCtxRetain"];
  Status (*current_context)(Handle*) = library["cuCtxGetCurrent"];
  Status (*current_device)(int*) = library["cuCtxGetDevice"];
  Status (*push_context)(Handle) = library["cuCtxPushCurrent_v2"];
  Status (*synchronize_context)() = library["cuCtxSynchronize"];
  Status (*pop_context)(Handle*) = library["cuCtxPopCurrent_v2"];

  Status (*allocate)(Address*, std::size_t) = library["cuMemAlloc_v2"];
  Status (*free)(Address) = library["cuMemFree_v2"];
  Status (*allocate_pinned)(void**, std::size_t, unsigned) = library["cuMemHostAlloc"];
  Status (*free_pinned)(void*) = library["cuMemFreeHost"];
  Status (*upload)(Address, const void*, std::size_t, Handle) = library["cuMemcpyHtoDAsync_v2"];
  Status (*download)(void*, Address, std::size_t, Handle) = library["cuMemcpyDtoHAsync_v2"];
  Status (*copy)(Address, Address, std::size_t, Handle) = library["cuMemcpyDtoDAsync_v2"];
  Status (*fill)(Address, unsigned, std::size_t, Handle) = library["cuMemsetD32Async"];

  Status (*create_stream)(Handle*, unsigned) = library["cuStreamCreate"];
  Status (*destroy_stream)(Handle) = library["cuStreamDestroy_v2"];
  Status (*synchronize_stream)(Handle) = library["cuStreamSynchronize"];
  Status (*wait_for_event)(Handle, Handle, unsigned) = library["cuStreamWaitEvent"];
  Status (*create_event)(Handle*, unsigned) = library["cuEventCreate"];
  Status (*destroy_event)(Handle) = library["cuEventDestroy_v2"];
  Status (*record_event)(Handle, Handle) = library["cuEventRecord"];
  Status (*elapsed_milliseconds)(float*, Handle, Handle) = library["cuEventElapsedTime"];

  Status (*is_capturing)(Handle, int*) = library["cuStreamIsCapturing"];
  Status (*begin_capture)(Handle, int) = library["cuStreamBeginCapture_v2"];
  Status (*end_capture)(Handle, Handle*) = library["cuStreamEndCapture"];
  Status (*destroy_graph)(Handle) = library["cuGraphDestroy"];
  Status (*instantiate)(Handle*, Handle, std::uint64_t) = library["cuGraphInstantiateWithFlags"];
  Status (*destroy_instance)(Handle) = library["cuGraphExecDestroy"];
  Status (*launch_instance)(Handle, Handle) = library["cuGraphLaunch"];

  Status (*load_module)(Handle*, const void*) = library["cuModuleLoadData"];
  Status (*unload_module)(Handle) = library["cuModuleUnload"];
  Status (*module_function)(Handle*, Handle, const char*) = library["cuModuleGetFunction"];
  Status (*get_attribute)(int*, FunctionAttribute, Handle) = library["cuFuncGetAttribute"];
  Status (*set_attribute)(Handle, FunctionAttribute, int) = library["cuFuncSetAttribute"];
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   Handle, void**, void**) = library["cuLaunchKernel"];
};

// Throws if there is no driver.
// Only the first call can throw, and that comes before there is anything to release.
inline const Api& api() {
  static const Api functions;
  return functions;
}

inline void check(Status status, std::string_view doing) {
  if (status == 0) return;
  const char* text = nullptr;
  api().error_string(status, &text);
  fail(status == kOutOfMemory ? ErrorKind::out_of_memory : ErrorKind::device,
       "CUDA could not {}: {}", doing, text != nullptr ? text : "unknown error");
}

}  // namespace undula::runtime::cuda

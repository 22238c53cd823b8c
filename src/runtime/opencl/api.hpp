#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/shared_library.hpp"

// The part of OpenCL 1.2 that we call, so that building needs no OpenCL.
namespace undula::runtime::opencl {

using Status = std::int32_t;
using Handle = void*;
using Count = std::uint32_t;
using Flags = std::uint64_t;
using Size = std::size_t;

inline constexpr Status kAllocationFailure = -4;
inline constexpr Status kOutOfHostMemory = -6;
inline constexpr Status kInvalidBufferSize = -61;

inline constexpr Flags kGpu = 4;
inline constexpr Flags kAllDevices = 0xFFFFFFFF;
inline constexpr Flags kReadWrite = 1;
inline constexpr Flags kReadOnly = 4;
inline constexpr Flags kUseHostMemory = 8;
inline constexpr Flags kAllocateHostMemory = 16;
inline constexpr Flags kMapToRead = 1;
inline constexpr Flags kMapToWrite = 2;

enum class Query : Count {
  type = 0x1000,
  compute_units = 0x1002,
  group_size = 0x1004,
  item_sizes = 0x1005,
  float_vector_width = 0x100A,
  cache_bytes = 0x101E,
  memory_bytes = 0x101F,
  local_bytes = 0x1023,
  available = 0x1027,
  has_compiler = 0x1028,
  name = 0x102B,
  driver_version = 0x102D,
  version = 0x102F,
  extensions = 0x1030,
  shares_host_memory = 0x1035,
  binary_sizes = 0x1165,
  binaries = 0x1166,
  build_log = 0x1183,
  nvidia_registers = 0x4002,
  nvidia_warp = 0x4003,
  amd_wavefront = 0x4043,
};

struct Api {
  SharedLibrary library{"the OpenCL loader", {"libOpenCL.so.1", "libOpenCL.so"}};

  Status (*platforms)(Count, Handle*, Count*) = library["clGetPlatformIDs"];
  Status (*devices)(Handle, Flags, Count, Handle*, Count*) = library["clGetDeviceIDs"];
  Status (*device_info)(Handle, Query, Size, void*, Size*) = library["clGetDeviceInfo"];
  Handle (*create_context)(const void*, Count, const Handle*, void*, void*,
                           Status*) = library["clCreateContext"];
  Handle (*create_queue)(Handle, Handle, Flags, Status*) = library["clCreateCommandQueue"];
  Status (*release_queue)(Handle) = library["clReleaseCommandQueue"];
  Status (*flush)(Handle) = library["clFlush"];
  Status (*finish)(Handle) = library["clFinish"];

  Handle (*create_buffer)(Handle, Flags, Size, void*, Status*) = library["clCreateBuffer"];
  Status (*release_buffer)(Handle) = library["clReleaseMemObject"];
  Status (*write)(Handle, Handle, Count, Size, Size, const void*, Count, const Handle*,
                  Handle*) = library["clEnqueueWriteBuffer"];
  Status (*read)(Handle, Handle, Count, Size, Size, void*, Count, const Handle*,
                 Handle*) = library["clEnqueueReadBuffer"];
  Status (*copy)(Handle, Handle, Handle, Size, Size, Size, Count, const Handle*,
                 Handle*) = library["clEnqueueCopyBuffer"];
  Status (*fill)(Handle, Handle, const void*, Size, Size, Size, Count, const Handle*,
                 Handle*) = library["clEnqueueFillBuffer"];

  void* (*map)(Handle, Handle, Count, Flags, Size, Size, Count, const Handle*, Handle*,
               Status*) = library["clEnqueueMapBuffer"];
  Status (*unmap)(Handle, Handle, void*, Count, const Handle*,
                  Handle*) = library["clEnqueueUnmapMemObject"];

  Status (*marker)(Handle, Count, const Handle*, Handle*) = library["clEnqueueMarkerWithWaitList"];
  Status (*barrier)(Handle, Count, const Handle*,
                    Handle*) = library["clEnqueueBarrierWithWaitList"];
  Status (*release_event)(Handle) = library["clReleaseEvent"];

  Handle (*from_source)(Handle, Count, const char**, const Size*,
                        Status*) = library["clCreateProgramWithSource"];
  Handle (*from_binary)(Handle, Count, const Handle*, const Size*, const char**, Status*,
                        Status*) = library["clCreateProgramWithBinary"];
  Status (*build)(Handle, Count, const Handle*, const char*, void*,
                  void*) = library["clBuildProgram"];
  Status (*build_info)(Handle, Handle, Query, Size, void*,
                       Size*) = library["clGetProgramBuildInfo"];
  Status (*program_info)(Handle, Query, Size, void*, Size*) = library["clGetProgramInfo"];
  Status (*release_program)(Handle) = library["clReleaseProgram"];
  Handle (*create_kernel)(Handle, const char*, Status*) = library["clCreateKernel"];
  Status (*release_kernel)(Handle) = library["clReleaseKernel"];
  Status (*set_argument)(Handle, Count, Size, const void*) = library["clSetKernelArg"];
  Status (*launch)(Handle, Handle, Count, const Size*, const Size*, const Size*, Count,
                   const Handle*, Handle*) = library["clEnqueueNDRangeKernel"];
};

// Throws if there is no loader.
// Only the first call can throw, and that comes before there is anything to release.
inline const Api& api() {
  static const Api functions;
  return functions;
}

inline bool is_out_of_memory(Status status) {
  return status == kAllocationFailure || status == kOutOfHostMemory || status == kInvalidBufferSize;
}

// A driver may put off allocating until the first use, so any call can run out of memory.
inline void check(Status status, std::string_view doing) {
  if (is_out_of_memory(status)) {
    fail(ErrorKind::out_of_memory, "OpenCL could not {}: out of memory", doing);
  }
  if (status != 0) fail(ErrorKind::device, "OpenCL could not {}: error {}", doing, status);
}

}  // namespace undula::runtime::opencl

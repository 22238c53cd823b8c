#pragma once

#include <memory>
#include <vector>

#include "runtime/driver.hpp"

// What each back end offers the registry. Listing throws, with the reason, if there is nothing to
// list. It starts no context, which on a GPU takes time and memory.
namespace undula::runtime {

std::vector<DeviceInfo> list_cuda_devices();
// The calling thread's. With none, the handle is null and the device is the first.
struct CudaContext {
  void* handle;
  int ordinal;
};
CudaContext current_cuda_context();
std::shared_ptr<Driver> open_cuda_device(int ordinal, DeviceInfo info);

std::vector<DeviceInfo> list_opencl_devices();
std::shared_ptr<Driver> open_opencl_device(int ordinal, DeviceInfo info);

DeviceInfo describe_cpu();
std::shared_ptr<Driver> open_cpu();

}  // namespace undula::runtime

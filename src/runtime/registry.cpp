// Finds devices and opens them by name.
#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "core/error.hpp"
#include "runtime/backends.hpp"

namespace undula {
namespace {

using runtime::Driver;

std::vector<DeviceInfo> listed_or_none(std::vector<DeviceInfo> (*list)()) {
  try {
    return list();
  } catch (const Error&) {
    return {};
  }
}

std::shared_ptr<Driver> open_by_name(std::string_view id) {
  const std::string_view family = id.substr(0, id.find(':'));
  int ordinal = 0;
  bool understood = family == "cuda" || family == "opencl";
  if (understood && family != id) {
    const char* last = id.data() + id.size();
    const auto [end, error] = std::from_chars(id.data() + family.size() + 1, last, ordinal);
    understood = error == std::errc{} && end == last && ordinal >= 0;
  }
  require(understood, "unknown device \"{}\"; use auto, cpu, cuda[:N] or opencl[:N]", id);

  // Drivers live as long as the process: their libraries may be gone when statics are destroyed.
  static std::mutex mutex;
  static auto& opened = *new std::map<std::string, std::shared_ptr<Driver>>;
  const std::lock_guard lock(mutex);
  const std::string full_id = fmt::format("{}:{}", family, ordinal);
  if (const auto found = opened.find(full_id); found != opened.end()) return found->second;
  try {
    const bool cuda = family == "cuda";
    const auto listed = cuda ? runtime::list_cuda_devices() : runtime::list_opencl_devices();
    if (ordinal >= std::ssize(listed)) {
      fail(ErrorKind::device, "the last device of this kind is {}", listed.back().id);
    }
    auto driver =
        (cuda ? runtime::open_cuda_device : runtime::open_opencl_device)(ordinal, listed[ordinal]);
    return opened[full_id] = std::move(driver);
  } catch (const Error& error) {
    fail(error.kind(), "device {} cannot be used: {}", full_id, error.what());
  }
}

std::shared_ptr<Driver> open_best() {
  for (const auto list : {runtime::list_cuda_devices, runtime::list_opencl_devices}) {
    for (const DeviceInfo& info : listed_or_none(list)) {
      try {
        if (info.is_gpu) return open_by_name(info.id);
      } catch (const Error&) {
        continue;  // It is full or held by another process; the next one may not be.
      }
    }
  }
  return runtime::open_cpu();
}

std::shared_ptr<Driver> open_current() {
  const runtime::CudaContext current = runtime::current_cuda_context();
  auto driver = open_by_name(fmt::format("cuda:{}", current.ordinal));
  if (current.handle != nullptr && current.handle != driver->native_context())
    fail(ErrorKind::device, "the thread's CUDA context is not its device's primary one");
  return driver;
}

std::shared_ptr<Driver> open_device(std::string_view id) {
  const char* preferred = std::getenv("UNDULA_DEVICE");
  if (id == "auto" && preferred != nullptr && *preferred != '\0') id = preferred;
  if (id == "auto") return open_best();
  if (id == "cuda:current") return open_current();
  return id == "cpu" ? runtime::open_cpu() : open_by_name(id);
}

}  // namespace

std::vector<DeviceInfo> devices() {
  auto all = listed_or_none(runtime::list_cuda_devices);
  all.push_back(runtime::describe_cpu());
  for (DeviceInfo& info : listed_or_none(runtime::list_opencl_devices)) {
    all.push_back(std::move(info));
  }
  std::stable_partition(all.begin(), all.end(), [](const DeviceInfo& info) { return info.is_gpu; });
  return all;
}

Device::Device(std::string_view id) : driver_(open_device(id)) {}

}  // namespace undula

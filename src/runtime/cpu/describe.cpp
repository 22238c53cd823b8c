// Finds out what the CPU is, and which of our instruction sets it runs.
#include "runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/describe.cpp"
#include <fmt/format.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <fstream>

#include "core/error.hpp"
#include "core/jobs.hpp"
#include "runtime/backends.hpp"
#include "runtime/cpu/host_driver.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::runtime::HWY_NAMESPACE {

void describe_vectors(DeviceInfo& info) {
  info.driver = hwy::TargetName(HWY_TARGET);
  // The scalar fallback has one lane, whatever its type.
  info.vector_bytes =
      static_cast<int>(4 * hwy::HWY_NAMESPACE::Lanes(hwy::HWY_NAMESPACE::ScalableTag<float>()));
}

}  // namespace undula::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::runtime {
namespace {

HWY_EXPORT(describe_vectors);

std::string model_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

// Highway gives the better instruction sets the lower bits.
void limit_instruction_set() {
  const char* wanted = std::getenv("UNDULA_INSTRUCTION_SET");
  if (wanted == nullptr || *wanted == '\0') return;
  std::vector<std::string> names;
  for (const std::int64_t set : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(set));
    if (strcasecmp(wanted, names.back().c_str()) == 0) return hwy::DisableTargets(set - 1);
  }
  fail(ErrorKind::device, "UNDULA_INSTRUCTION_SET is \"{}\", and this CPU runs {}", wanted,
       fmt::join(names, ", "));
}

std::int64_t cache_size(int which, std::int64_t typical) {
  const std::int64_t size = sysconf(which);
  return size > 0 ? size : typical;
}

}  // namespace

DeviceInfo describe_cpu() {
  static const DeviceInfo machine = [] {
    limit_instruction_set();
    struct sysinfo memory{};
    sysinfo(&memory);
    DeviceInfo info;
    info.id = "cpu";
    info.name = model_name();
    info.units = available_cores();
    info.memory_bytes =
        static_cast<std::int64_t>((memory.totalram + memory.totalswap) * memory.mem_unit);
    info.local_bytes_per_group = cache_size(_SC_LEVEL1_DCACHE_SIZE, 32 << 10);
    info.local_bytes_per_unit = cache_size(_SC_LEVEL2_CACHE_SIZE, 512 << 10);
    info.cache_bytes = cache_size(_SC_LEVEL3_CACHE_SIZE, 8 << 20);
    return info;
  }();
  DeviceInfo info = machine;
  HWY_DYNAMIC_DISPATCH(describe_vectors)(info);
  return info;
}

std::shared_ptr<Driver> open_cpu() { return std::make_shared<HostDriver>(describe_cpu()); }

}  // namespace undula::runtime
#endif

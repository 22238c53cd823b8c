#include "runtime/driver.hpp"

#include <chrono>

#include "core/error.hpp"
#include "core/integers.hpp"
#include "runtime/disk_cache.hpp"

namespace undula::runtime {

std::shared_ptr<std::byte> Driver::allocate_pinned(std::int64_t bytes) {
  return {new std::byte[bytes], std::default_delete<std::byte[]>()};
}

Stopwatch Driver::stopwatch(Work work) {
  return [this, work = std::move(work)] {
    synchronize(nullptr);
    const auto start = std::chrono::steady_clock::now();
    work(nullptr);
    synchronize(nullptr);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

std::string Driver::source(const codegen::Kernel& /*kernel*/) const {
  fail(ErrorKind::internal, "internal fault: {} compiles no kernels at run time", info_.id);
}

Driver::Compiled Driver::build(const codegen::Kernel& kernel, const std::string& /*source*/) {
  return {nullptr, Driver::source(kernel)};
}

std::shared_ptr<const Function> Driver::load(const codegen::Kernel& /*kernel*/,
                                             const std::string& /*binary*/) {
  return nullptr;
}

std::shared_ptr<const Function> Driver::compile(const codegen::Kernel& kernel) {
  const std::string text = source(kernel);
  const std::string key = fmt::format("{}\n{}\n{} bytes shared\n{}", signature(info_),
                                      options(kernel), kernel.shape.shared_bytes, text);
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = in_use_.find(key); found != in_use_.end()) {
      if (auto function = found->second.lock()) return function;
    }
  }
  std::shared_ptr<const Function> function;
  if (const auto binary = cache_read(Shelf::kernels, key)) function = load(kernel, *binary);
  if (!function) {
    const Compiled compiled = build(kernel, text);
    cache_write(Shelf::kernels, key, compiled.binary);
    function = compiled.function;
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(in_use_, [](const auto& entry) { return entry.second.expired(); });
  in_use_[key] = function;
  return function;
}

Driver::Kept Driver::keep(const std::string& key, const std::function<Kept()>& make) {
  constexpr size_t kMostKept = 64;
  std::unique_lock lock(mutex_);
  if (const auto found = kept_.find(key); found != kept_.end()) return found->second;
  lock.unlock();
  Kept made = make();
  lock.lock();
  if (kept_.size() < kMostKept) kept_.emplace(key, made);
  return made;
}

std::string signature(const DeviceInfo& info) {
  return fmt::format("{}; {}; {} units; {} threads and {} bytes a group", info.name, info.driver,
                     info.units, info.threads_per_group, info.local_bytes_per_group);
}

int registers_per_thread(const DeviceInfo& info, int threads, int resident) {
  // A unit has four register files. Each holds whole warps, which get registers in eights.
  const int warp = info.vector_bytes / 4;
  const int64_t warps = round_up(ceil_div(threads, warp) * resident, 4);
  return static_cast<int>(std::min<int64_t>(255, info.registers_per_unit / (warps * warp) / 8 * 8));
}

}  // namespace undula::runtime

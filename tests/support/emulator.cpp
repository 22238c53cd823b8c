#include "support/emulator.hpp"

#include <bit>

#include "codegen/print.hpp"
#include "runtime/cpu/host_driver.hpp"
#include "support/interpreter.hpp"

namespace undula::test {
namespace {

class Emulator final : public runtime::HostDriver {
 public:
  using HostDriver::HostDriver;

  void* allocate(std::int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    if (in_use_ + bytes > info().memory_bytes) return nullptr;
    void* memory = HostDriver::allocate(bytes);
    std::fill_n(static_cast<std::byte*>(memory), bytes, std::byte{0xff});  // NaN in any precision.
    sizes_[memory] = bytes;
    in_use_ += bytes;
    return memory;
  }

  void release(void* memory) noexcept override {
    const std::lock_guard lock(mutex_);
    in_use_ -= sizes_.extract(memory).mapped();
    HostDriver::release(memory);
  }

  void clear(DevicePointer words, std::int64_t bytes, void* /*stream*/) override {
    ensure(words.offset + bytes <= size_of(words.memory), "what is cleared was allocated");
    HostDriver::clear(words, bytes, nullptr);
  }

  std::string source(const codegen::Kernel& kernel) const override {
    return info().backend == Backend::cuda ? print_cuda(kernel) : print_opencl(kernel);
  }

  std::shared_ptr<const runtime::Function> compile(const codegen::Kernel& kernel) override {
    const codegen::LaunchShape& shape = kernel.shape;
    if (shape.threads > info().threads_per_group || shape.cluster > info().groups_per_cluster ||
        shape.shared_bytes > info().local_bytes_per_group) {
      fail(ErrorKind::internal, "{} threads, {} bytes and clusters of {} are past the limits",
           shape.threads, shape.shared_bytes, shape.cluster);
    }
    return std::make_shared<Interpreted>(kernel, *this);
  }

 private:
  class Interpreted final : public runtime::Function {
   public:
    Interpreted(codegen::Kernel kernel, Emulator& device)
        : kernel_(std::move(kernel)), device_(device) {}

    void launch(std::int64_t groups, std::span<const runtime::Argument> arguments,
                void* /*stream*/) const override {
      std::map<void*, RaceDetector> histories;
      std::vector<Region> regions;
      auto next = arguments.begin();
      for (const codegen::Memory& memory : kernel_.memories) {
        Region& region = regions.emplace_back();
        if (memory.space == codegen::Space::shared) continue;
        const auto pointer = std::get<DevicePointer>(*next++);
        const std::int64_t bytes = device_.size_of(pointer.memory);
        region = {static_cast<std::byte*>(pointer.memory), bytes, pointer.offset,
                  &histories.try_emplace(pointer.memory, bytes).first->second};
      }
      std::vector<Word> scalars;
      for (; next != arguments.end(); ++next) {
        const auto* single = std::get_if<float>(&*next);
        scalars.push_back(
            std::holds_alternative<Word>(*next)
                ? std::get<Word>(*next)
                : std::bit_cast<Word>(single != nullptr ? *single : std::get<double>(*next)));
      }
      ensure(groups % kernel_.shape.cluster == 0, "a launch is of whole clusters");
      // No device promises an order, so this is not the usual one.
      News news;
      for (std::int64_t cluster = groups / kernel_.shape.cluster; cluster-- > 0;) {
        interpret(kernel_, regions, scalars, cluster, news);
      }
    }

   private:
    codegen::Kernel kernel_;
    Emulator& device_;
  };

  std::int64_t size_of(void* memory) {
    const std::lock_guard lock(mutex_);
    return sizes_.at(memory);
  }

  std::mutex mutex_;
  std::map<void*, std::int64_t> sizes_;
  std::int64_t in_use_ = 0;
};

}  // namespace

DeviceInfo hopper_limits() {
  return {.backend = Backend::cuda,
          .id = "emulated",
          .name = "Emulated H100",
          .driver = "",
          .is_gpu = true,
          .units = 132,
          .vector_bytes = 128,
          .memory_bytes = std::int64_t{80} << 30,
          .cache_bytes = 50 << 20,
          .threads_per_group = 1024,
          .threads_per_unit = 2048,
          .registers_per_unit = 65536,
          .local_bytes_per_group = 227 << 10,
          .local_bytes_per_unit = 228 << 10,
          .groups_per_cluster = 16,
          .has_bulk_copies = true,
          .stages_loads = true,
          .groups_may_wait = true,
          .starts_kernels_early = true};
}

DeviceInfo small_opencl_limits() {
  return {.backend = Backend::opencl,
          .id = "emulated",
          .name = "Emulated small GPU",
          .driver = "",
          .is_gpu = true,
          .units = 4,
          .vector_bytes = 64,
          .memory_bytes = 1 << 30,
          .cache_bytes = 256 << 10,
          .threads_per_group = 64,
          .threads_per_unit = 512,
          .registers_per_unit = 32768,
          .local_bytes_per_group = 16 << 10,
          .local_bytes_per_unit = 16 << 10};
}

Device emulated_device(const DeviceInfo& limits) {
  return Device(std::make_shared<Emulator>(limits));
}

}  // namespace undula::test

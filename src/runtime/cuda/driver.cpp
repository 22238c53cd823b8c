#include <algorithm>
#include <array>

#include "codegen/print.hpp"
#include "core/integers.hpp"
#include "runtime/backends.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/compiler.hpp"

namespace undula::runtime {
namespace cuda {
namespace {

int driver_version() {
  int version = 0;
  check(api().version(&version), "tell its version");
  return version;
}

const Compiler& compiler() {
  static const Compiler instance(driver_version() / 1000);
  return instance;
}

int device_at(int ordinal) {
  int device = 0;
  check(api().device(&device, ordinal), "find the device");
  return device;
}

// Zero for an attribute that is newer than the driver.
int attribute(int device, Attribute which) {
  int value = 0;
  return api().device_attribute(&value, which, device) == 0 ? value : 0;
}

Address address_of(DevicePointer pointer) {
  return reinterpret_cast<Address>(pointer.memory) + static_cast<Address>(pointer.offset);
}

// Makes a context current for a scope, and leaves the caller's thread as it found it.
class Current {
 public:
  explicit Current(Handle context) {
    Handle current = nullptr;
    api().current_context(&current);
    pushed_ = current != context && api().push_context(context) == 0;
  }
  // NOLINTNEXTLINE(bugprone-exception-escape)
  ~Current() {
    Handle popped = nullptr;
    if (pushed_) api().pop_context(&popped);
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  bool pushed_;
};

using Owned = std::shared_ptr<void>;

Owned own(Handle context, Handle handle, Status (*destroy)(Handle)) {
  return {handle, [context, destroy](Handle held) {
            const Current current(context);
            destroy(held);
          }};
}

Owned new_event(Handle context, unsigned flags) {
  const Current current(context);
  Handle event = nullptr;
  check(api().create_event(&event, flags), "create an event");
  return own(context, event, api().destroy_event);
}

class CudaFunction final : public Function {
 public:
  CudaFunction(Handle context, const DeviceInfo& device, const codegen::Kernel& kernel,
               const std::string& binary)
      : context_(context), shape_(kernel.shape) {
    const Current current(context);
    Handle module = nullptr;
    check(api().load_module(&module, binary.c_str()), "load a kernel");
    module_ = own(context, module, [](Handle loaded) {
      api().synchronize_context();
      return api().unload_module(loaded);
    });
    check(api().module_function(&function_, module, kernel.name.c_str()), "find a kernel");
    check(api().set_attribute(function_, FunctionAttribute::dynamic_shared_bytes,
                              static_cast<int>(shape_.shared_bytes)),
          "reserve shared memory");
    if (shape_.shared_bytes > 0) {
      // What the resident groups do not need stays with the level 1 cache.
      const std::int64_t wanted = (shape_.shared_bytes + 1024) * shape_.resident_groups;
      const auto percent =
          std::min<std::int64_t>(100, ceil_div(100 * wanted, device.local_bytes_per_unit));
      check(api().set_attribute(function_, FunctionAttribute::shared_percent,
                                static_cast<int>(percent)),
            "divide on-chip memory");
    }
    if (shape_.cluster > 1) {
      check(api().set_attribute(function_, FunctionAttribute::allow_large_clusters, 1),
            "allow clusters");
    }
  }

  void launch(std::int64_t groups, std::span<const Argument> arguments,
              void* stream) const override {
    std::array<Address, kMaxArguments> addresses;
    std::array<void*, kMaxArguments> parameters;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const void* value =
          std::visit([](const auto& held) -> const void* { return &held; }, arguments[i]);
      if (const auto* pointer = std::get_if<DevicePointer>(&arguments[i])) {
        value = &(addresses.at(i) = address_of(*pointer));
      }
      parameters.at(i) = const_cast<void*>(value);
    }
    const Current current(context_);
    const LaunchConfig config{{static_cast<unsigned>(groups), 1, 1},
                              {static_cast<unsigned>(shape_.threads), 1, 1},
                              static_cast<unsigned>(shape_.shared_bytes),
                              stream,
                              &kOverlapEarlierKernel,
                              1};
    if (shape_.starts_early) {
      // Drivers that are too old for such kernels lack this.
      static Status (*const launch)(const LaunchConfig*, Handle, void**, void**) =
          api().library["cuLaunchKernelEx"];
      return check(launch(&config, function_, parameters.data(), nullptr), "launch a kernel");
    }
    check(api().launch(function_, config.groups[0], 1, 1, config.threads[0], 1, 1,
                       config.shared_bytes, stream, parameters.data(), nullptr),
          "launch a kernel");
  }

  int spilled_bytes() const override {
    const Current current(context_);
    int bytes = 0;
    check(api().get_attribute(&bytes, FunctionAttribute::local_bytes, function_),
          "describe a kernel");
    return bytes;
  }

 private:
  Handle context_;
  codegen::LaunchShape shape_;
  Owned module_;
  Handle function_ = nullptr;
};

// Work that is being captured has no order against other streams yet; whoever replays the graph
// must give it one.
class CudaTurnstile final : public Turnstile {
 public:
  explicit CudaTurnstile(Handle context)
      : context_(context), event_(new_event(context, kEventWithoutTiming)) {}

  void acquire(void* stream) override {
    const Current current(context_);
    check(api().is_capturing(stream, &capturing_), "use the stream");
    if (capturing_ == 0) check(api().wait_for_event(stream, event_.get(), 0), "order two streams");
  }

  void release(void* stream) override {
    const Current current(context_);
    if (capturing_ == 0) check(api().record_event(event_.get(), stream), "order two streams");
  }

 private:
  Handle context_;
  Owned event_;
  int capturing_ = 0;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(int device, DeviceInfo info)
      : Driver(std::move(info)),
        capability_(10 * attribute(device, Attribute::capability_major) +
                    attribute(device, Attribute::capability_minor)) {
    check(api().retain_primary_context(&context_, device), "start a context");
  }

  void* native_context() const override { return context_; }

  void* allocate(std::int64_t bytes) override {
    const Current current(context_);
    Address address = 0;
    const Status status = api().allocate(&address, bytes);
    if (status == kOutOfMemory) return nullptr;
    check(status, "allocate memory");
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  // NOLINTNEXTLINE(bugprone-exception-escape)
  void release(void* memory) noexcept override {
    const Current current(context_);
    api().synchronize_context();  // Work that uses the memory may still be running.
    api().free(reinterpret_cast<Address>(memory));
  }

  void upload(DevicePointer to, std::span<const std::byte> from, void* stream) override {
    const Current current(context_);
    check(api().upload(address_of(to), from.data(), from.size(), stream), "copy to the device");
    synchronize(stream);
  }

  void download(std::span<std::byte> to, DevicePointer from, void* stream) override {
    const Current current(context_);
    check(api().download(to.data(), address_of(from), to.size(), stream), "copy from the device");
    synchronize(stream);
  }

  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes, void* stream) override {
    const Current current(context_);
    check(api().copy(address_of(to), address_of(from), bytes, stream), "copy on the device");
  }

  void clear(DevicePointer words, std::int64_t bytes, void* stream) override {
    const Current current(context_);
    check(api().fill(address_of(words), 0, bytes / 4, stream), "clear memory");
  }

  std::shared_ptr<std::byte> allocate_pinned(std::int64_t bytes) override {
    const Current current(context_);
    void* memory = nullptr;
    check(api().allocate_pinned(&memory, bytes, 0), "pin host memory");
    return {own(context_, memory, api().free_pinned), static_cast<std::byte*>(memory)};
  }

  bool is_capturing(void* stream) override {
    const Current current(context_);
    int status = 0;
    check(api().is_capturing(stream, &status), "use the stream");
    return status != 0;
  }

  void* create_stream() override {
    const Current current(context_);
    Handle stream = nullptr;
    check(api().create_stream(&stream, kStreamNonBlocking), "create a stream");
    return stream;
  }

  // NOLINTNEXTLINE(bugprone-exception-escape)
  void destroy_stream(void* stream) noexcept override {
    const Current current(context_);
    api().destroy_stream(stream);
  }

  void synchronize(void* stream) override {
    const Current current(context_);
    check(api().synchronize_stream(stream), "finish its work");
  }

  std::unique_ptr<Turnstile> create_turnstile() override {
    return std::make_unique<CudaTurnstile>(context_);
  }

  // Replaying a graph keeps the host's launch costs out of the time.
  Stopwatch stopwatch(Work work) override {
    const Owned stream = own(context_, create_stream(), api().destroy_stream);
    const Owned instance = capture(work, stream.get());
    const Owned start = new_event(context_, 0);
    const Owned stop = new_event(context_, 0);
    return [this, stream, instance, start, stop] {
      const Current current(context_);
      check(api().record_event(start.get(), stream.get()), "start a timer");
      check(api().launch_instance(instance.get(), stream.get()), "launch a graph");
      check(api().record_event(stop.get(), stream.get()), "stop a timer");
      synchronize(stream.get());
      float milliseconds = 0;
      check(api().elapsed_milliseconds(&milliseconds, start.get(), stop.get()), "read a timer");
      return 1e-3 * milliseconds;
    };
  }

  std::string source(const codegen::Kernel& kernel) const override {
    return codegen::print_cuda(kernel);
  }

 private:
  Compiled build(const codegen::Kernel& kernel, const std::string& source) override {
    std::string binary = compiler().compile(source, capability_);
    auto function = std::make_shared<CudaFunction>(context_, info(), kernel, binary);
    return {std::move(function), std::move(binary)};
  }

  std::shared_ptr<const Function> load(const codegen::Kernel& kernel,
                                       const std::string& binary) override {
    try {
      return std::make_shared<CudaFunction>(context_, info(), kernel, binary);
    } catch (const Error&) {
      return nullptr;
    }
  }

  Owned capture(const Work& work, Handle stream) {
    const Current current(context_);
    check(api().begin_capture(stream, kCaptureThreadLocal), "capture a graph");
    std::exception_ptr failure;
    try {
      work(stream);
    } catch (...) {
      failure = std::current_exception();
    }
    Handle graph = nullptr;
    const Status status = api().end_capture(stream, &graph);
    const Owned owner = own(context_, graph, api().destroy_graph);
    if (failure) std::rethrow_exception(failure);
    check(status, "capture a graph");
    Handle instance = nullptr;
    check(api().instantiate(&instance, graph, 0), "prepare a graph");
    return own(context_, instance, api().destroy_instance);
  }

  int capability_;
  Handle context_ = nullptr;
};

DeviceInfo describe(int ordinal) {
  const int device = device_at(ordinal);
  std::array<char, 256> name{};
  check(api().device_name(name.data(), name.size(), device), "name the device");
  std::size_t memory = 0;
  check(api().device_memory(&memory, device), "size the device's memory");
  const int major = attribute(device, Attribute::capability_major);
  const int units = attribute(device, Attribute::multiprocessors);
  const bool clusters = attribute(device, Attribute::cluster_launch) != 0;
  // Eight groups are portable. A whole Hopper or data-centre Blackwell chip takes sixteen.
  const int cluster = (major == 9 || major == 10) && units >= 114 ? 16 : 8;
  return {
      .backend = Backend::cuda,
      .id = fmt::format("cuda:{}", ordinal),
      .name = name.data(),
      .driver = fmt::format("CUDA {}.{}, NVRTC {}", driver_version() / 1000,
                            driver_version() % 1000 / 10, compiler().version()),
      .is_gpu = true,
      .units = units,
      .vector_bytes = 4 * attribute(device, Attribute::warp_size),
      .memory_bytes = static_cast<std::int64_t>(memory),
      .cache_bytes = attribute(device, Attribute::l2_bytes),
      .threads_per_group = attribute(device, Attribute::threads_per_block),
      .threads_per_unit = attribute(device, Attribute::threads_per_multiprocessor),
      .registers_per_unit = attribute(device, Attribute::registers_per_multiprocessor),
      .local_bytes_per_group = attribute(device, Attribute::shared_bytes_per_block_opt_in),
      .local_bytes_per_unit = attribute(device, Attribute::shared_bytes_per_multiprocessor),
      .groups_per_cluster = clusters ? cluster : 1,
      .has_bulk_copies = major >= 9,
      .stages_loads = major >= 8,
      .groups_may_wait = major >= 7,
      // Graphs can hold such launches from CUDA 12.3 on.
      .starts_kernels_early = major >= 9 && driver_version() >= 12030,
      .reaches_pinned_memory = attribute(device, Attribute::unified_addressing) != 0,
  };
}

}  // namespace
}  // namespace cuda

std::vector<DeviceInfo> list_cuda_devices() {
  cuda::check(cuda::api().init(0), "start");
  int count = 0;
  cuda::check(cuda::api().device_count(&count), "count its devices");
  if (count == 0) fail(ErrorKind::device, "CUDA finds no GPU");
  std::vector<DeviceInfo> listed(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) listed[ordinal] = cuda::describe(ordinal);
  return listed;
}

CudaContext current_cuda_context() {
  cuda::check(cuda::api().init(0), "start");
  CudaContext current{};
  cuda::api().current_context(&current.handle);
  if (current.handle == nullptr) return current;
  int device = 0;
  cuda::check(cuda::api().current_device(&device), "tell the current device");
  while (cuda::device_at(current.ordinal) != device) ++current.ordinal;
  return current;
}

std::shared_ptr<Driver> open_cuda_device(int ordinal, DeviceInfo info) {
  return std::make_shared<cuda::CudaDriver>(cuda::device_at(ordinal), std::move(info));
}

}  // namespace undula::runtime

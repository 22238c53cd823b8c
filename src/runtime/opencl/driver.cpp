#include <algorithm>
#include <array>

#include "codegen/print.hpp"
#include "core/integers.hpp"
#include "runtime/backends.hpp"
#include "runtime/opencl/api.hpp"

namespace undula::runtime {
namespace opencl {
namespace {

using Owned = std::unique_ptr<void, Status (*)(Handle)>;

template <class T>
T ask(Handle device, Query query) {
  T value{};
  check(api().device_info(device, query, sizeof value, &value, nullptr), "describe a device");
  return value;
}

// `get` is one of OpenCL's calls that fill a buffer or report the size that it needs.
template <class Get>
std::string fetch_text(Get get) {
  Size size = 0;
  get(0, nullptr, &size);
  std::string text(size, '\0');
  get(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

std::string ask_text(Handle device, Query query) {
  return fetch_text([&](Size size, void* text, Size* needed) {
    api().device_info(device, query, size, text, needed);
  });
}

bool has_extension(Handle device, std::string_view name) {
  return ask_text(device, Query::extensions).contains(name);
}

// GPUs come first, so that plain "opencl" means a GPU where there is one.
std::vector<Handle> usable_devices() {
  static std::mutex mutex;  // Some drivers start up in these calls, and not safely.
  const std::lock_guard lock(mutex);
  Count count = 0;
  api().platforms(0, nullptr, &count);
  std::vector<Handle> platforms(count);
  if (count > 0) check(api().platforms(count, platforms.data(), nullptr), "list its drivers");
  std::vector<Handle> found;
  for (Handle platform : platforms) {
    if (api().devices(platform, kAllDevices, 0, nullptr, &count) != 0) continue;
    found.resize(found.size() + count);
    check(api().devices(platform, kAllDevices, count, found.data() + found.size() - count, nullptr),
          "list its devices");
  }
  std::erase_if(found, [](Handle device) {
    return ask<Count>(device, Query::available) == 0 ||
           ask<Count>(device, Query::has_compiler) == 0;
  });
  std::stable_partition(found.begin(), found.end(), [](Handle device) {
    return (ask<Flags>(device, Query::type) & kGpu) != 0;
  });
  return found;
}

// OpenCL says little of what a unit holds. Those figures only steer the choice of plan.
DeviceInfo describe(Handle device, size_t ordinal) {
  const bool gpu = (ask<Flags>(device, Query::type) & kGpu) != 0;
  const bool nvidia = has_extension(device, "cl_nv_device_attribute_query");
  Count lanes = gpu ? 32 : std::max(ask<Count>(device, Query::float_vector_width), 4U);
  if (nvidia) lanes = ask<Count>(device, Query::nvidia_warp);
  if (gpu && has_extension(device, "cl_amd_device_attribute_query")) {
    lanes = ask<Count>(device, Query::amd_wavefront);
  }
  const Size threads = std::min({ask<Size>(device, Query::group_size), Size{1024},
                                 ask<std::array<Size, 8>>(device, Query::item_sizes)[0]});
  const auto local = static_cast<int64_t>(ask<Flags>(device, Query::local_bytes));
  return {
      .backend = Backend::opencl,
      .id = fmt::format("opencl:{}", ordinal),
      .name = ask_text(device, Query::name),
      .driver = fmt::format("{}, driver {}", ask_text(device, Query::version),
                            ask_text(device, Query::driver_version)),
      .is_gpu = gpu,
      .has_float64 = has_extension(device, "cl_khr_fp64"),
      .units = static_cast<int>(ask<Count>(device, Query::compute_units)),
      .vector_bytes = static_cast<int>(4 * lanes),
      .memory_bytes = static_cast<int64_t>(ask<Flags>(device, Query::memory_bytes)),
      .cache_bytes = static_cast<int64_t>(ask<Flags>(device, Query::cache_bytes)),
      .threads_per_group = static_cast<int>(threads),
      .threads_per_unit = 2048,
      .registers_per_unit =
          nvidia ? static_cast<int>(ask<Count>(device, Query::nvidia_registers)) : 65536,
      // NVIDIA's compiler keeps a few bytes for itself, and its units hold several groups' worth.
      .local_bytes_per_group = nvidia ? local - 64 : local,
      .local_bytes_per_unit = nvidia ? 4 * local : local,
      .shares_host_memory = ask<Count>(device, Query::shares_host_memory) != 0,
  };
}

class OpenClFunction final : public Function {
 public:
  OpenClFunction(Handle program, const codegen::Kernel& kernel, Handle default_queue)
      : threads_(kernel.shape.threads), default_queue_(default_queue) {
    Status status = 0;
    kernel_.reset(api().create_kernel(program, kernel.name.c_str(), &status));
    check(status, "find a kernel");
  }

  void launch(int64_t groups, std::span<const Argument> arguments, void* stream) const override {
    const std::lock_guard lock(mutex_);  // The arguments are state of the kernel.
    Count position = 0;
    const auto set = [&](const auto& value) {
      check(api().set_argument(kernel_.get(), position++, sizeof value, &value),
            "pass an argument");
    };
    for (const Argument& argument : arguments) {
      if (const auto* pointer = std::get_if<DevicePointer>(&argument)) {
        set(pointer->memory);
        set(pointer->offset);
      } else {
        std::visit(set, argument);
      }
    }
    const Size total = static_cast<Size>(groups) * threads_;
    check(api().launch(stream != nullptr ? stream : default_queue_, kernel_.get(), 1, nullptr,
                       &total, &threads_, 0, nullptr, nullptr),
          "launch a kernel");
  }

 private:
  Size threads_;
  Handle default_queue_;
  Owned kernel_{nullptr, api().release_kernel};
  mutable std::mutex mutex_;
};

class OpenClTurnstile final : public Turnstile {
 public:
  explicit OpenClTurnstile(Handle default_queue) : default_queue_(default_queue) {}

  void acquire(void* stream) override {
    Handle event = event_.get();
    if (event == nullptr || stream == last_) return;
    check(api().barrier(queue(stream), 1, &event, nullptr), "order two queues");
  }

  void release(void* stream) override {
    Handle event = nullptr;
    check(api().marker(queue(stream), 0, nullptr, &event), "order two queues");
    event_.reset(event);
    last_ = stream;
    // Another queue may wait for an event only once its own queue has been flushed.
    check(api().flush(queue(stream)), "order two queues");
  }

 private:
  Handle queue(void* stream) const { return stream != nullptr ? stream : default_queue_; }

  Handle default_queue_;
  void* last_ = nullptr;
  Owned event_{nullptr, api().release_event};
};

class OpenClDriver final : public Driver {
 public:
  OpenClDriver(Handle device, DeviceInfo info)
      : Driver(std::move(info)),
        device_(device),
        nvidia_(has_extension(device, "cl_nv_compiler_options")) {
    Status status = 0;
    context_ = api().create_context(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "start a context");
    default_queue_ = OpenClDriver::create_stream();
  }

  void* native_context() const override { return context_; }

  void* allocate(int64_t bytes) override {
    Status status = 0;
    Handle buffer = api().create_buffer(context_, kReadWrite, bytes, nullptr, &status);
    if (is_out_of_memory(status)) return nullptr;
    check(status, "allocate memory");
    return buffer;
  }

  // NOLINTNEXTLINE(bugprone-exception-escape)
  void release(void* memory) noexcept override { api().release_buffer(memory); }

  void upload(DevicePointer to, std::span<const std::byte> from, void* stream) override {
    check(api().write(queue(stream), to.memory, 1, to.offset, from.size(), from.data(), 0, nullptr,
                      nullptr),
          "copy to the device");
    synchronize(stream);  // A blocking write only promises that the host's bytes were taken.
  }

  void download(std::span<std::byte> to, DevicePointer from, void* stream) override {
    check(api().read(queue(stream), from.memory, 1, from.offset, to.size(), to.data(), 0, nullptr,
                     nullptr),
          "copy from the device");
  }

  void copy(DevicePointer to, DevicePointer from, int64_t bytes, void* stream) override {
    check(api().copy(queue(stream), from.memory, to.memory, from.offset, to.offset, bytes, 0,
                     nullptr, nullptr),
          "copy on the device");
  }

  void clear(DevicePointer words, int64_t bytes, void* stream) override {
    const std::uint32_t zero = 0;
    check(api().fill(queue(stream), words.memory, &zero, sizeof zero, words.offset, bytes, 0,
                     nullptr, nullptr),
          "clear memory");
  }

  std::shared_ptr<std::byte> allocate_pinned(int64_t bytes) override {
    Status status = 0;
    const std::shared_ptr<void> buffer(
        api().create_buffer(context_, kAllocateHostMemory, bytes, nullptr, &status),
        [](Handle held) {
          if (held != nullptr) api().release_buffer(held);
        });
    check(status, "pin host memory");
    void* memory = api().map(default_queue_, buffer.get(), 1, kMapToRead | kMapToWrite, 0, bytes, 0,
                             nullptr, nullptr, &status);
    check(status, "pin host memory");
    return {static_cast<std::byte*>(memory), [buffer, queue = default_queue_](std::byte* mapped) {
              api().unmap(queue, buffer.get(), mapped, 0, nullptr, nullptr);
              api().finish(queue);
            }};
  }

  std::shared_ptr<void> adopt(std::span<std::byte> memory, bool is_written) override {
    Status status = 0;
    Handle buffer =
        api().create_buffer(context_, kUseHostMemory | (is_written ? kReadWrite : kReadOnly),
                            memory.size(), memory.data(), &status);
    if (status != 0) return nullptr;
    return {buffer, [queue = default_queue_, size = memory.size(), is_written](Handle held) {
              // Only mapping obliges a driver to bring the host's memory up to date.
              void* mapped = is_written ? api().map(queue, held, 1, kMapToRead, 0, size, 0, nullptr,
                                                    nullptr, nullptr)
                                        : nullptr;
              if (mapped != nullptr) api().unmap(queue, held, mapped, 0, nullptr, nullptr);
              api().finish(queue);
              api().release_buffer(held);
            }};
  }

  void* create_stream() override {
    Status status = 0;
    Handle created = api().create_queue(context_, device_, 0, &status);
    check(status, "create a queue");
    return created;
  }

  void* default_stream() const override { return default_queue_; }
  // NOLINTNEXTLINE(bugprone-exception-escape)
  void destroy_stream(void* stream) noexcept override { api().release_queue(stream); }
  void synchronize(void* stream) override { check(api().finish(queue(stream)), "finish its work"); }

  std::unique_ptr<Turnstile> create_turnstile() override {
    return std::make_unique<OpenClTurnstile>(default_queue_);
  }

  std::string source(const codegen::Kernel& kernel) const override {
    return codegen::print_opencl(kernel);
  }

 private:
  Handle queue(void* stream) const { return stream != nullptr ? stream : default_queue_; }

  std::string options(const codegen::Kernel& kernel) const override {
    if (!nvidia_) return "-cl-std=CL1.2 -w";
    return fmt::format(
        "-cl-std=CL1.2 -w -cl-nv-maxrregcount={}",
        registers_per_thread(info(), kernel.shape.threads, kernel.shape.resident_groups));
  }

  Compiled build(const codegen::Kernel& kernel, const std::string& source) override {
    const char* text = source.c_str();
    Status status = 0;
    const Owned program(api().from_source(context_, 1, &text, nullptr, &status),
                        api().release_program);
    check(status, "take a kernel");
    status = api().build(program.get(), 1, &device_, options(kernel).c_str(), nullptr, nullptr);
    if (status != 0) {
      const std::string log = fetch_text([&](Size size, void* into, Size* needed) {
        api().build_info(program.get(), device_, Query::build_log, size, into, needed);
      });
      fail(ErrorKind::device, "OpenCL could not compile a kernel (error {}): {}", status,
           log.substr(0, 2000));
    }
    Size size = 0;
    api().program_info(program.get(), Query::binary_sizes, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* bytes = binary.data();
    if (api().program_info(program.get(), Query::binaries, sizeof bytes, &bytes, nullptr) != 0) {
      binary.clear();
    }
    return {std::make_shared<OpenClFunction>(program.get(), kernel, default_queue_), binary};
  }

  std::shared_ptr<const Function> load(const codegen::Kernel& kernel,
                                       const std::string& binary) override {
    const char* bytes = binary.data();
    const Size size = binary.size();
    Status status = 0;
    const Owned program(api().from_binary(context_, 1, &device_, &size, &bytes, nullptr, &status),
                        api().release_program);
    if (status != 0 ||
        api().build(program.get(), 1, &device_, options(kernel).c_str(), nullptr, nullptr) != 0) {
      return nullptr;
    }
    return std::make_shared<OpenClFunction>(program.get(), kernel, default_queue_);
  }

  Handle device_;
  bool nvidia_;
  Handle context_ = nullptr;
  Handle default_queue_ = nullptr;
};

}  // namespace
}  // namespace opencl

std::vector<DeviceInfo> list_opencl_devices() {
  std::vector<DeviceInfo> listed;
  for (opencl::Handle device : opencl::usable_devices()) {
    listed.push_back(opencl::describe(device, listed.size()));
  }
  if (listed.empty()) fail(ErrorKind::device, "no OpenCL driver offers a device");
  return listed;
}

std::shared_ptr<Driver> open_opencl_device(int ordinal, DeviceInfo info) {
  return std::make_shared<opencl::OpenClDriver>(opencl::usable_devices().at(ordinal),
                                                std::move(info));
}

}  // namespace undula::runtime

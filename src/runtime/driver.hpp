#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <undula/device.hpp>
#include <variant>

#include "codegen/ir.hpp"

namespace undula::runtime {

// In the order of the kernel's parameters.
using Argument = std::variant<DevicePointer, std::int64_t, float, double>;

inline constexpr std::size_t kMaxArguments = 32;

// A compiled kernel. Any thread may launch it.
class Function {
 public:
  virtual ~Function() = default;
  virtual void launch(std::int64_t groups, std::span<const Argument> arguments,
                      void* stream) const = 0;
  // What each thread keeps in memory for want of registers, where the device tells.
  virtual int spilled_bytes() const { return 0; }
};

// Makes the users of one resource take turns, whichever streams they are on, without blocking the
// host. Each brackets its work with `acquire` and `release`, under the resource's lock.
class Turnstile {
 public:
  virtual ~Turnstile() = default;
  virtual void acquire(void* /*stream*/) {}
  virtual void release(void* /*stream*/) {}
};

// Enqueues some work on the stream that it is given.
using Work = std::function<void(void*)>;

// Runs some work once and returns the seconds that it took.
using Stopwatch = std::function<double()>;

// One device behind one interface. Streams are native handles; null is the default stream.
class Driver {
 public:
  explicit Driver(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  const DeviceInfo& info() const { return info_; }
  virtual void* native_context() const { return nullptr; }

  // Null if the memory is not to be had.
  virtual void* allocate(std::int64_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  // The first two wait for the copy.
  virtual void upload(DevicePointer to, std::span<const std::byte> from, void* stream) = 0;
  virtual void download(std::span<std::byte> to, DevicePointer from, void* stream) = 0;
  virtual void copy(DevicePointer to, DevicePointer from, std::int64_t bytes, void* stream) = 0;
  // The bytes are a multiple of 4.
  virtual void clear(DevicePointer words, std::int64_t bytes, void* stream) = 0;

  // Host memory that the device copies at full speed, beside its other work.
  virtual std::shared_ptr<std::byte> allocate_pinned(std::int64_t bytes);
  // For a device that shares the host's memory, a buffer that is this very memory, or else null.
  // What was written to it by the default stream is in the host's view once it is let go.
  virtual std::shared_ptr<void> adopt(std::span<std::byte> /*memory*/, bool /*is_written*/) {
    return nullptr;
  }

  virtual bool is_capturing(void* /*stream*/) { return false; }
  virtual void* default_stream() const { return nullptr; }  // For libraries that take no null.
  virtual void* create_stream() { return nullptr; }
  virtual void destroy_stream(void* /*stream*/) noexcept {}
  virtual void synchronize(void* /*stream*/) {}
  virtual std::unique_ptr<Turnstile> create_turnstile() { return std::make_unique<Turnstile>(); }
  virtual Stopwatch stopwatch(Work work);

  virtual std::string source(const codegen::Kernel& kernel) const;
  // Looks among the kernels in use, then in the disk cache, and only then compiles.
  virtual std::shared_ptr<const Function> compile(const codegen::Kernel& kernel);
  // For kernels that short-lived plans ask for again and again. A few stay for good.
  struct Kept {
    std::shared_ptr<const Function> function;
    codegen::LaunchShape shape;
  };
  Kept keep(const std::string& key, const std::function<Kept()>& make);

 protected:
  struct Compiled {
    std::shared_ptr<const Function> function;
    std::string binary;
  };
  virtual Compiled build(const codegen::Kernel& kernel, const std::string& source);
  // Null if the device rejects the binary.
  virtual std::shared_ptr<const Function> load(const codegen::Kernel& kernel,
                                               const std::string& binary);
  // Whatever else than the source decides what the compiler makes of a kernel.
  virtual std::string options(const codegen::Kernel& /*kernel*/) const { return {}; }

 private:
  DeviceInfo info_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Function>> in_use_;
  std::map<std::string, Kept> kept_;
};

// What results that were measured or compiled on a device are filed under.
std::string signature(const DeviceInfo& info);

// How many registers a thread may have if `resident` groups of `threads` are to fit one unit.
int registers_per_thread(const DeviceInfo& info, int threads, int resident);

}  // namespace undula::runtime

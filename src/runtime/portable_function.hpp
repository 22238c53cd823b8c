#pragma once

#include <tuple>

#include "runtime/cpu/host_driver.hpp"
#include "runtime/portable.hpp"

namespace undula::runtime {

// Runs the groups from `first` up to `end`.
using SerialKernel = void (*)(std::span<const Argument> arguments, std::int64_t first,
                              std::int64_t end);
using SerialFinder = SerialKernel (*)(std::string_view name, Precision precision);

// A portable kernel, ready for one device.
class PortableFunction {
 public:
  PortableFunction(const PortableKernel& kernel, SerialFinder find, const Device& device,
                   Precision precision, int cpu_threads);

  int threads_per_group() const { return threads_; }
  // `items` says about how much work it is, so that a CPU does not start threads for little.
  void launch(std::int64_t groups, std::int64_t items, std::initializer_list<Argument> arguments,
              void* stream = nullptr) const;

 private:
  int threads_ = 1;
  int cpu_threads_;
  SerialKernel serial_ = nullptr;
  std::shared_ptr<const Function> compiled_;
};

// What the generated functions need.
template <class T>
struct __attribute__((may_alias)) Two {
  T x, y;
};

template <auto kFunction>
void run_serially(std::span<const Argument> arguments, std::int64_t first, std::int64_t end) {
  [&]<class... Parameters>(void (*)(long, Parameters...)) {
    auto next = arguments.begin();
    const auto take = [&]<class T>(std::type_identity<T>) -> T {
      if constexpr (std::is_pointer_v<T>) {
        return host_address<std::remove_pointer_t<T>>(std::get<DevicePointer>(*next++));
      } else {
        return std::get<T>(*next++);
      }
    };
    const std::tuple<Parameters...> values{take(std::type_identity<Parameters>())...};
    for (long group = first; group < end; ++group)
      std::apply([group](auto... value) { kFunction(group, value...); }, values);
  }(kFunction);
}

}  // namespace undula::runtime

#include "runtime/portable_function.hpp"

#include "runtime/cpu/threads.hpp"

namespace undula::runtime {

PortableFunction::PortableFunction(const PortableKernel& kernel, SerialFinder find,
                                   const Device& device, Precision precision, int cpu_threads)
    : cpu_threads_(cpu_threads) {
  if (device.info().backend == Backend::cpu) {
    serial_ = find(kernel.name, precision);
  } else {
    threads_ = std::min(128, device.info().threads_per_group);
    compiled_ = device.driver().compile(kernel.build(precision, threads_));
  }
}

void PortableFunction::launch(std::int64_t groups, std::int64_t items,
                              std::initializer_list<Argument> arguments, void* stream) const {
  if (groups == 0) return;
  if (compiled_) return compiled_->launch(groups, arguments, stream);
  constexpr std::int64_t kItemsPerThread = 2048;
  const auto threads =
      static_cast<int>(std::min<std::int64_t>(cpu_threads_, items / kItemsPerThread));
  share_out(groups, threads, cpu_threads_,
            [&](std::int64_t first, std::int64_t end, int /*thread*/) {
              serial_(arguments, first, end);
            });
}

}  // namespace undula::runtime

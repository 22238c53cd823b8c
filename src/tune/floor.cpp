#include "tune/floor.hpp"

#include <algorithm>

#include "codegen/arithmetic.hpp"
#include "core/integers.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::tune {
namespace {

constexpr int kPieceBytes = 16;

codegen::Kernel copy_kernel(int threads, int each, bool starts_early) {
  using codegen::Type;
  codegen::Builder builder("copy", {.threads = threads, .starts_early = starts_early});
  const auto to = builder.memory("to", codegen::Space::global, Type::float32);
  const auto from = builder.memory("from", codegen::Space::global, Type::float32);
  const auto pieces = builder.argument("pieces", Type::integer, {.low = 0});
  const auto first = builder.group_index() * (threads * each) + builder.thread_index();
  const auto place = [&](codegen::MemoryRef memory, int i) {
    const auto piece = first + i * threads;
    return codegen::Place{memory, piece * 4, piece < pieces};
  };
  std::vector<std::vector<codegen::Value>> held(each);
  for (int i = 0; i < each; ++i) held[i] = builder.load(place(from, i), 4);
  for (int i = 0; i < each; ++i) builder.store(place(to, i), held[i]);
  return builder.finish();
}

}  // namespace

std::vector<runtime::Work> copies(const Device& device, DevicePointer to, DevicePointer from,
                                  int64_t bytes, int cpu_threads) {
  runtime::Driver& driver = device.driver();
  std::vector<runtime::Work> ways{
      [=, &driver](void* stream) { driver.copy(to, from, bytes, stream); }};
  if (device.info().backend == Backend::cpu) {
    if (cpu_threads == 1) return ways;
    ways.emplace_back([=, &driver](void* /*stream*/) {
      runtime::share_out(bytes, cpu_threads, cpu_threads,
                         [&](int64_t first, int64_t last, int /*thread*/) {
                           driver.copy(to + first, from + first, last - first, nullptr);
                         });
    });
    return ways;
  }
  const int64_t pieces = bytes / kPieceBytes;
  const int threads = std::min(256, device.info().threads_per_group);
  for (const int each : {1, 4}) {
    if (pieces == 0) break;
    ways.emplace_back([=, function = driver.compile(copy_kernel(
                              threads, each, device.info().starts_kernels_early))](void* stream) {
      const std::array<runtime::Argument, 3> arguments{to, from, pieces};
      function->launch(ceil_div(pieces, int64_t{threads} * each), arguments, stream);
    });
  }
  return ways;
}

}  // namespace undula::tune

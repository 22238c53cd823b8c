#include <fmt/format.h>

#include <algorithm>

#include "codegen/print.hpp"
#include "codegen/printer.hpp"

namespace undula::codegen {
namespace {

constexpr std::string_view kMapToOwner = R"(template <class T>
__device__ __forceinline__ T* of_group(T* mine, int rank) {
  T* theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(mine), "r"(rank));
  return theirs;
}
)";

constexpr std::string_view kNarrowNumbersInCuda = R"(#define as_float __uint_as_float
#define as_uint __float_as_uint
__device__ __forceinline__ float load_half(const unsigned short* from) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(*from));
  return value;
}
__device__ __forceinline__ void store_half(unsigned short* to, float value) {
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(*to) : "f"(value));
}
)";

// It takes whole pieces of 16 bytes, so we keep to those inside the range.
constexpr std::string_view kPrefetch =
    R"(__device__ __forceinline__ void prefetch(const void* from, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" :: "l"(((size_t)from + 15) / 16 * 16), "r"(bytes / 16 * 16 - 16));
}
)";

constexpr std::string_view kAwait =
    R"(__device__ __forceinline__ void await(long* counter, long count) {
  for (long seen;; __nanosleep(50)) {
    asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(counter) : "memory");
    if (seen >= count) return;
  }
}
)";

// A stage whose guard is false reads nothing and gives zeros. Only 16 bytes can pass level 1 by.
constexpr std::string_view kStage = R"(template <int kBytes>
__device__ __forceinline__ void stage(void* to, const void* from, bool guard) {
  const uint place = __cvta_generic_to_shared(to);
  if (kBytes == 16) asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(place), "l"(from), "r"(guard ? 16 : 0) : "memory");
  else asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" :: "r"(place), "l"(from), "r"(guard ? kBytes : 0), "n"(kBytes) : "memory");
}
)";

class CudaPrinter final : public Printer {
  using Printer::Printer;

  std::string opening() const override {
    const LaunchShape& shape = kernel().shape;
    const bool clustered = shape.cluster > 1;
    std::string source =
        fmt::format("{}extern \"C\" __global__ void __launch_bounds__({}, {}){}\n{}({}) {{\n",
                    clustered ? kMapToOwner : "", shape.threads, shape.resident_groups,
                    clustered ? fmt::format(" __cluster_dims__({}, 1, 1)", shape.cluster) : "",
                    kernel().name, fmt::join(parameters(), ", "));
    if (has_narrow_memory()) source.insert(0, kNarrowNumbersInCuda);
    if (uses(Op::prefetch)) source.insert(0, kPrefetch);
    if (uses(Op::await)) source.insert(0, kAwait);
    if (uses(Op::stage)) source.insert(0, kStage);
    source.insert(0, "typedef unsigned int uint;\n");
    if (shape.starts_early)
      source += R"(  asm volatile("griddepcontrol.wait;" ::: "memory");)"
                "\n";
    if (shape.shared_bytes > 0) source += "  extern __shared__ __align__(16) char on_chip[];\n";
    for (const Memory& memory : kernel().memories) {
      if (memory.space != Space::shared) continue;
      source += fmt::format("  {0} const {1} = ({0})on_chip;\n", pointer_type(memory), memory.name);
    }
    return source;
  }

  std::string intrinsic(const Instruction& i) const override {
    switch (i.op) {
      case Op::thread_index: return "threadIdx.x";
      case Op::group_index: return "blockIdx.x";
      case Op::barrier: return "__syncthreads()";
      case Op::cluster_arrive: return R"(asm volatile("barrier.cluster.arrive;" ::: "memory"))";
      case Op::cluster_wait: return R"(asm volatile("barrier.cluster.wait;" ::: "memory"))";
      case Op::prefetch: return fmt::format("prefetch({}, {})", address(i), text(i, kData));
      case Op::draw: return fmt::format("atomicAdd((unsigned long long*)({}), 1)", address(i));
      case Op::signal:
        return fmt::format(
            R"(asm volatile("red.release.gpu.add.u64 [%0], 1;" :: "l"({}) : "memory"))",
            address(i));
      case Op::await: return fmt::format("await({}, {})", address(i), text(i, kData));
      case Op::stage:
        return fmt::format("stage<{}>(({}*)on_chip + {}, {}, {})", size_of(i.type) * i.width,
                           scalar_type(i.type), text(i, kData), address(i), text(i, kGuard));
      case Op::close_stages: return R"(asm volatile("cp.async.commit_group;" ::: "memory"))";
      case Op::finish_stages:
        return fmt::format(R"(asm volatile("cp.async.wait_group {};" ::: "memory"))", i.slot);
      default: unsupported("CUDA");
    }
  }

  std::string rolled() const override { return "_Pragma(\"unroll 1\") "; }

  // A call for each would take NVRTC an eighth of its time to inline.
  std::string definition(const Instruction& i, const std::string& name) const override {
    if (i.op != Op::fma) return Printer::definition(i, name);
    const bool single = i.type == Type::float32;
    return fmt::format(
        R"({0} {1}; asm("fma.rn.{2} %0, %1, %2, %3;" : "={3}"({1}) : "{3}"({4}), "{3}"({5}), "{3}"({6}));)",
        scalar_type(i.type), name, single ? "f32" : "f64", single ? 'f' : 'd', text(i, 0),
        text(i, 1), text(i, 2));
  }

  bool uses(Op op) const {
    return std::ranges::any_of(kernel().body, [op](const auto& i) { return i.op == op; });
  }

  // There is no such access to four doubles.
  bool streams(const Instruction& access) const {
    const Memory& memory = memory_of(access);
    return memory.space == Space::streamed && memory.stored_as == Element::native &&
           size_of(access.type) * access.width <= 16;
  }

  std::string load(const Instruction& access) const override {
    return streams(access) ? fmt::format("__ldcs({})", pointer(access)) : Printer::load(access);
  }

  std::string store(const Instruction& access) const override {
    if (!streams(access)) return Printer::store(access);
    return fmt::format("__stcs({}, {})", pointer(access), stored_value(access));
  }

  std::string address(const Instruction& access) const override {
    if (access.operands[kOwner] == kAbsent) return Printer::address(access);
    const std::string& name = memory_of(access).name;
    return fmt::format("of_group({}, {}){}", name, text(access, kOwner),
                       Printer::address(access).substr(name.size()));
  }
};

}  // namespace

std::string print_cuda(const Kernel& kernel) { return CudaPrinter(kernel).print(); }

}  // namespace undula::codegen

#include <fmt/format.h>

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

constexpr std::string_view kNarrowNumbers = R"(#define as_float __uint_as_float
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
    if (has_narrow_memory()) source.insert(0, kNarrowNumbers);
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
      case Op::prefetch:  // It takes whole pieces of 16 bytes, so we keep to those inside the
                          // range.
        return fmt::format(
            R"(asm volatile("cp.async.bulk.prefetch.L2.global [%0], {};" :: "l"(((size_t)({}) + 15) / 16 * 16)))",
            static_cast<int>(i.constant) / 16 * 16 - 16, address(i));
      default: unsupported("CUDA");
    }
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

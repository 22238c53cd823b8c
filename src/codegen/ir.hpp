#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <undula/precision.hpp>
#include <vector>

// A kernel is a flat list of instructions in single-assignment form. An instruction names its
// operands by their positions in the list; `loop` and `branch` open a block that `end` closes.
namespace undula::codegen {

// Integers are mathematical: each carries the range it can take, and is printed in 32 bits only
// where that range fits. `integer` in memory is 64 bits wide. A `word` is 32 bits, which hold
// small integers side by side or random ones. Sums of words wrap.
enum class Type : std::uint8_t { none, boolean, integer, word, float32, float64 };

enum class Op : std::uint8_t {
  constant,
  argument,      // The scalar parameter `slot`.
  thread_index,  // Within the group.
  group_index,   // Within the launch. The groups of a cluster are consecutive.
  lanes,         // The size of a group that is one SIMD vector. It is at most the shape's.
  add,
  multiply,
  negate,
  fma,     // operands[0] * operands[1] + operands[2], rounded once.
  divide,  // Of reals, or of non-negative integers.
  minimum,
  hypot,
  function,  // The Function `slot` of a real.
  exclusive_or,
  rotate,  // A word's bits to the left, by a constant.
  less,
  equal,
  both,  // Logical and.
  select,
  convert,    // A word counts as signed, and an integer gives a word its low bits.
  extract,    // The bits of a word from operands[1] on, masked by operands[2].
  component,  // Element `slot` of a wide load.
  variable,   // What outlasts a block, with its first value.
  read,
  assign,
  load,  // See the operand positions below.
  store,
  prefetch,        // Brings as many bytes as its data says, from an index on, into the cache.
  draw,            // Adds 1 to a counter in global memory, and gives what it held.
  signal,          // Adds 1 to a counter. What is ordered before this is ordered before ...
  await,           // ... what follows a wait until the counter has reached its data.
  stage,           // Starts a load whose values go to shared memory, at the index in its data.
  close_stages,    // Makes a batch of a thread's stages since the last batch.
  finish_stages,   // Waits until no more than its latest `slot` batches are under way.
  barrier,         // Orders the memory accesses of a group.
  cluster_arrive,  // What came before every group's arrival is ordered before ...
  cluster_wait,    // ... what comes after any group's wait.
  loop,            // Its value runs from 0 up to operands[0]. With `slot` 1 it stays rolled.
  branch,
  end,
};

// The rough ones are CUDA's, for float32 angles within pi, where they err by up to 2^-21.
enum class Function : std::uint8_t {
  sqrt,
  rint,
  exp,
  log,
  expm1,
  log1p,
  acos,
  rough_cos,
  rough_sin,
};

inline constexpr int kAbsent = -1;

// Operand positions of memory accesses. An index counts scalars and is a multiple of the width.
inline constexpr int kIndex = 0;
inline constexpr int kGuard = 1;  // If it is false, a load gives zeros and a store does nothing.
inline constexpr int kOwner = 2;  // The rank in the cluster of the group whose memory is meant.
inline constexpr int kData = 3;
inline constexpr int kMaxWidth = 4;

// Both ends are included.
struct Range {
  static constexpr std::int64_t kLimit = std::int64_t{1} << 62;
  std::int64_t low = -kLimit;
  std::int64_t high = kLimit;

  bool fits_32_bits() const {
    constexpr std::int64_t kMax = std::numeric_limits<std::int32_t>::max();
    return low >= -kMax && high <= kMax;
  }
};

struct Instruction {
  Op op = Op::constant;
  Type type = Type::none;
  std::array<int, kData + kMaxWidth> operands{kAbsent, kAbsent, kAbsent, kAbsent,
                                              kAbsent, kAbsent, kAbsent};
  int slot = 0;   // For a load or store, the memory.
  int width = 1;  // How many adjacent scalars a load or store moves.
  long double constant = 0;
  Range range{};
};

enum class Space : std::uint8_t {
  global,    // Read and written.
  streamed,  // The same, and each place only once, so that caches need not keep it.
  table,     // Only read, and not aliased.
  uniform,   // A table of which all SIMD lanes read the same element.
  reversed,  // Global memory in which SIMD lanes run from the highest address down.
  shared,    // On chip, one for each group. All shared memories of a kernel overlap.
};

struct Memory {
  std::string name;
  Space space = Space::global;
  Type element = Type::float32;
  Element stored_as = Element::native;  // Otherwise float32 is converted, one number at a time.
};

struct Scalar {
  std::string name;
  Type type = Type::integer;
};

struct LaunchShape {
  int threads = 1;
  int cluster = 1;          // Groups that run together and may write each other's shared memory.
  int resident_groups = 1;  // How many groups should fit a multiprocessor; bounds the registers.
  std::int64_t shared_bytes = 0;
  bool starts_early = false;  // It is set up while the kernel before it runs, and waits for that.
};

// Its parameters are the memories that are not shared, then the scalars.
struct Kernel {
  std::string name;
  std::vector<Memory> memories;
  std::vector<Scalar> scalars;
  LaunchShape shape;
  std::vector<Instruction> body;
};

constexpr bool is_real(Type type) { return type == Type::float32 || type == Type::float64; }
constexpr int size_of(Type type) { return type == Type::float32 || type == Type::word ? 4 : 8; }

// Whether an instruction's value depends on its operands alone.
constexpr bool is_pure(Op op) { return op <= Op::component; }

// Drops every value and load that nothing with an effect needs.
void remove_dead_code(Kernel& kernel);

// Real additions, multiplications and fused multiply-adds, each counted once.
int count_arithmetic(const Kernel& kernel);

}  // namespace undula::codegen

#pragma once

#include <map>
#include <span>
#include <string>

#include "codegen/arithmetic.hpp"

// Kernels in which a team of threads works on each item. On a GPU a group holds some teams. On a
// CPU a team is the lanes of one vector, so loops and branches must be alike for all its members.
namespace undula::runtime {

struct TeamShape {
  int size = 32;
  int teams = 4;
  int resident_groups = 1;

  auto operator<=>(const TeamShape&) const = default;
};

// Integer arguments, by name, that a GPU's kernel takes for constants. They are passed all the
// same.
using KnownArguments = std::map<std::string, std::int64_t>;

struct TeamTraits {
  Precision precision = Precision::float32;
  bool is_vector = false;
  bool has_float64 = true;
  bool has_rough_sines = false;
  bool prefetches = false;
  KnownArguments known{};
};

class Team {
 public:
  using Value = codegen::Value;

  // The kernel's first scalar is the number of items.
  Team(codegen::Builder& builder, const TeamTraits& traits, const TeamShape& shape);

  codegen::Builder& builder;
  const TeamTraits traits;
  const codegen::Type real;
  const codegen::Type wide;  // The most precise that the device has.
  Value size, member;
  Value item;
  Value is_live;  // A team past the last item shadows that one, and must store nothing.

  Value number(long double value) const { return builder.constant(real, value); }
  codegen::MemoryRef input(const std::string& name, codegen::Type type) const;
  codegen::MemoryRef output(const std::string& name) const;
  // Integer arguments: from 0 to 2^30, from 1 to 2^30, and up to 2^46 either way.
  Value count(const std::string& name) const;
  Value divisor(const std::string& name) const;
  Value offset(const std::string& name) const;

  // Room for reals that the team shares: the place of the first, which is a multiple of 4.
  codegen::Place reserve(int count);
  // Calls work(i, guard) for each i below `count`, and for some more whose guard is false.
  void spread(Value count, const std::function<void(Value i, Value guard)>& work) const;
  // Combines the members' values, and gives all of them the result. All teams must call it.
  Value reduce(Value mine, const std::function<Value(Value, Value)>& combine);

 private:
  Value integer_argument(const std::string& name, codegen::Range range) const;

  TeamShape shape_;
  Value index_;
  std::int64_t reserved_ = 0;
};

inline constexpr codegen::Range kCounts{0, std::int64_t{1} << 30};
inline constexpr codegen::Range kOffsets{-(std::int64_t{1} << 46), std::int64_t{1} << 46};

struct TeamKernel {
  std::string name;
  std::function<void(Team&)> emit;
  // With the name, this tells all that `emit` does. If it is given, a device keeps the kernel.
  std::string variant{};

  codegen::Kernel build(const TeamTraits& traits, const TeamShape& shape) const;
};

// The text of a C++ file, to be saved at `path`, that defines in namespace `space`
//   VectorKernel vector_kernel(std::string_view name, Precision precision).
std::string vector_source(std::span<const TeamKernel> kernels, const std::string& space,
                          const std::string& path);

}  // namespace undula::runtime

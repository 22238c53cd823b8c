#pragma once

#include <map>

#include "fft/math/butterfly.hpp"
#include "fft/tables.hpp"

namespace undula::fft::gpu {

// What a kernel's memory parameter must be given. The operands are in the order of Slot.
enum class Role {
  input_multiplier,
  output_multiplier,
  spectrum,
  starts,
  in,
  out,
  bypass_in,
  bypass_out,
  constants,
  // The same again. A compiler that saw one name would keep all that a convolution reads on its way
  // out in registers until the way back.
  constants_again,
  integers,
};

// A kernel with everything that it takes to launch it.
struct GeneratedKernel {
  codegen::Kernel kernel;
  std::vector<Role> roles;  // One for each memory parameter.
  std::vector<int64_t> scalars;
  std::vector<std::function<Constants()>> constants;  // One after another, they make one table.
  std::vector<int64_t> integers;
  int64_t groups = 0;
};

// Gives a kernel its parameters as it comes to need them.
class Parameters {
 public:
  Parameters(codegen::Builder& builder, Precision precision, GeneratedKernel& result)
      : builder_(builder), type_(codegen::real_type(precision)), result_(result) {}

  codegen::Builder& builder() const { return builder_; }
  codegen::Type type() const { return type_; }

  codegen::MemoryRef memory(Role role, Element element = Element::native);
  Value scalar(const std::string& name, int64_t value, codegen::Range range);

  // These return where the new entries start in their table. Constants count in real numbers.
  int64_t add_constants(int64_t count, std::function<Constants()> compute);
  int64_t add_integers(const std::vector<int64_t>& values);

 private:
  codegen::Builder& builder_;
  codegen::Type type_;
  GeneratedKernel& result_;
  std::map<Role, codegen::MemoryRef> memories_;
  int64_t constants_ = 0;
};

}  // namespace undula::fft::gpu

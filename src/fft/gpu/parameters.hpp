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
  workspace,
  counters,
};

// A role, or for `workspace` the place in it. A pipeline has several parameters in one role.
struct Binding {
  Role role;
  int64_t offset = 0;
  bool is_streamed = false;
  auto operator<=>(const Binding&) const = default;
};

// A kernel with everything that it takes to launch it.
struct GeneratedKernel {
  codegen::Kernel kernel;
  std::vector<Binding> bindings;  // One for each memory parameter.
  std::vector<int64_t> scalars;
  std::vector<std::function<Constants()>> constants;  // One after another, they make one table.
  std::vector<int64_t> integers;
  int64_t groups = 0;
  int64_t counter_bytes = 0;  // At the start of the workspace. They are zero when it starts.
};

// Gives a kernel its parameters as it comes to need them.
class Parameters {
 public:
  Parameters(codegen::Builder& builder, Precision precision, GeneratedKernel& result)
      : builder_(builder), type_(codegen::real_type(precision)), result_(result) {}

  codegen::Builder& builder() const { return builder_; }
  codegen::Type type() const { return type_; }

  codegen::MemoryRef memory(Role role, Element element = Element::native);
  // Gives a place its memory, and moves it along as far as its role is moved.
  codegen::Place locate(Role role, Element element, codegen::Place place);
  // From now on, one of a pass's arrays is this one of the kernel's, `shift` numbers further on.
  void redirect(Role role, const Binding& binding, Value shift = {}) {
    redirected_[role] = {binding, shift};
  }
  Value scalar(const std::string& name, int64_t value, codegen::Range range);

  // These return where the new entries start in their table. Constants count in real numbers.
  int64_t add_constants(int64_t count, std::function<Constants()> compute);
  int64_t add_integers(const std::vector<int64_t>& values);

 private:
  codegen::Builder& builder_;
  codegen::Type type_;
  GeneratedKernel& result_;
  std::map<Binding, codegen::MemoryRef> memories_;
  std::map<Role, std::pair<Binding, Value>> redirected_;
  int64_t constants_ = 0;
};

}  // namespace undula::fft::gpu

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir.hpp"

namespace undula::codegen {

// Prints a kernel in a language like C. A dialect overrides what it spells differently.
class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel) {}
  virtual ~Printer() = default;
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;

  std::string print();

 protected:
  // Everything up to the first statement.
  virtual std::string opening() const = 0;
  // Indices, barriers and the other things that only the device can give.
  virtual std::string intrinsic(const Instruction& instruction) const = 0;

  virtual void statement(int id);
  // The text by which a value is used.
  virtual std::string spelled(int id) const { return texts_[id]; }
  virtual std::string definition(const Instruction& instruction, const std::string& name) const;
  virtual std::string scalar_type(Type type) const;
  virtual std::string value_type(Type type, int width) const;
  virtual std::string real_constant(const Instruction& instruction) const;
  virtual std::string real_arithmetic(const Instruction& instruction) const;
  virtual std::string pack(Type type, const std::vector<std::string>& parts) const;
  virtual std::string address(const Instruction& access) const;
  virtual std::string load(const Instruction& access) const;
  virtual std::string store(const Instruction& access) const;
  // What keeps the compiler from unrolling the loop that follows.
  virtual std::string rolled() const { return ""; }
  // What stands before the type of a pointer into `memory`.
  virtual std::string qualifier(const Memory& memory) const;

  const Kernel& kernel() const { return kernel_; }
  const Memory& memory_of(const Instruction& access) const { return kernel_.memories[access.slot]; }
  const Instruction& operand(const Instruction& instruction, int position) const {
    return kernel_.body[instruction.operands[position]];
  }
  std::string text(const Instruction& instruction, int position) const {
    return spelled(instruction.operands[position]);
  }
  std::string declared_type(const Instruction& instruction) const;
  std::string expression(const Instruction& instruction) const;
  // Real arithmetic as Highway spells it.
  std::string vector_arithmetic(const Instruction& instruction) const;
  void line(std::string_view text);
  void guard_with(int condition);
  // A typed pointer to what an access moves, and the value that a store writes.
  std::string pointer(const Instruction& access) const;
  std::string stored_value(const Instruction& access) const;
  // If so, the opening must define load_half, store_half, as_float and as_uint.
  bool has_narrow_memory() const;
  std::string pointer_type(const Memory& memory) const;
  std::vector<std::string> parameters() const;
  [[noreturn]] static void unsupported(std::string_view dialect);

 private:
  std::string integer_arithmetic(const Instruction& instruction) const;

  const Kernel& kernel_;
  std::vector<std::string> texts_;
  std::string output_;
  int depth_ = 1;
  int open_guard_ = kAbsent;  // Adjacent stores under one guard share one `if`.
};

}  // namespace undula::codegen

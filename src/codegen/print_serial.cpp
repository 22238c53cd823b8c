#include <fmt/format.h>

#include "codegen/print.hpp"
#include "codegen/printer.hpp"

namespace undula::codegen {
namespace {

class SerialPrinter final : public Printer {
  using Printer::Printer;

  std::string opening() const override {
    if (kernel().shape.threads > 1 || kernel().shape.shared_bytes > 0) unsupported("serial C++");
    return fmt::format("void {}(long group, {}) {{\n  using namespace std;\n", kernel().name,
                       fmt::join(parameters(), ", "));
  }

  std::string intrinsic(const Instruction& i) const override {
    if (i.op != Op::thread_index && i.op != Op::group_index) unsupported("serial C++");
    return i.op == Op::group_index ? "group" : "0";
  }

  std::string value_type(Type type, int width) const override {
    if (width > 2) unsupported("serial C++");
    return width == 1 ? scalar_type(type) : fmt::format("runtime::Two<{}>", scalar_type(type));
  }
};

}  // namespace

std::string print_serial(const Kernel& kernel) { return SerialPrinter(kernel).print(); }

}  // namespace undula::codegen

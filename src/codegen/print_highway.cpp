#include <fmt/format.h>

#include "codegen/print.hpp"
#include "codegen/printer.hpp"

namespace undula::codegen {
namespace {

// The tag decides the precision, so that one function serves float and double. Pairs are moved by
// the helpers of runtime/cpu/vectors-inl.hpp.
class HighwayPrinter final : public Printer {
  using Printer::Printer;

  std::string opening() const override {
    return fmt::format(
        "template <class D, class T = hn::TFromD<D>>\nvoid {}({}) {{\n  const D d;\n",
        kernel().name, fmt::join(parameters(), ", "));
  }

  // A prefetch is of one line.
  std::string intrinsic(const Instruction& i) const override {
    if (i.op != Op::prefetch) unsupported("Highway");
    return fmt::format("fetch_line({})", address(i));
  }

  std::string order(const Instruction& access) const {
    return memory_of(access).space == Space::reversed ? "<true>" : "";
  }

  std::string scalar_type(Type type) const override {
    return is_real(type) ? "T" : Printer::scalar_type(type);
  }

  std::string value_type(Type type, int width) const override {
    return is_real(type) ? "auto" : Printer::value_type(type, width);
  }

  std::string real_constant(const Instruction& i) const override {
    return fmt::format("hn::Set(d, T({:.20e}L))", i.constant);
  }

  std::string real_arithmetic(const Instruction& i) const override { return vector_arithmetic(i); }

  std::string load(const Instruction& access) const override {
    if (!is_real(access.type)) return Printer::load(access);
    if (access.width > 2) unsupported("Highway");
    const bool uniform = memory_of(access).space == Space::uniform;
    if (access.width == 2) {
      return fmt::format("{}(d, {})", uniform ? "repeat_pair" : "load_pairs" + order(access),
                         address(access));
    }
    return fmt::format(fmt::runtime(uniform ? "hn::Set(d, *({}))" : "hn::LoadU(d, {})"),
                       address(access));
  }

  std::string store(const Instruction& access) const override {
    if (access.width > 2) unsupported("Highway");
    if (access.width == 1) {
      return fmt::format("hn::StoreU({}, d, {})", text(access, kData), address(access));
    }
    return fmt::format("store_pairs{}(d, {}, {}, {})", order(access), text(access, kData),
                       text(access, kData + 1), address(access));
  }
};

}  // namespace

std::string print_highway(const Kernel& kernel) { return HighwayPrinter(kernel).print(); }

}  // namespace undula::codegen

// A group as one SIMD vector. Its threads move in step, so barriers are nothing. Each value is kept
// in the cheapest form that holds it.
#include <fmt/format.h>

#include "codegen/print.hpp"
#include "codegen/printer.hpp"

namespace undula::codegen {
namespace {

enum class Form {
  same,    // One scalar for all lanes.
  ramp,    // An integer for lane 0, and a step.
  first,   // A condition, as the number of lanes at the start in which it holds.
  array,   // Worked out lane by lane.
  vector,  // Highway's: of reals in the kernel's precision, of words, or a mask.
};

class LanesPrinter final : public Printer {
 public:
  LanesPrinter(const Kernel& kernel, Type real)
      : Printer(kernel), real_(real), forms_(kernel.body.size()), steps_(kernel.body.size()) {}

 private:
  // How operands are spelled just now. A ramp is its first lane's value among scalars.
  enum class View { scalar, lane, vector };

  std::string opening() const override {
    std::string source = fmt::format(
        "HWY_FLATTEN void {}(long group, {}) {{\n  using namespace std;\n  using T = {};\n"
        "  const hn::ScalableTag<T> d;\n  const hn::Rebind<uint, hn::ScalableTag<T>> du;\n"
        "  constexpr int N = kLanes<hn::ScalableTag<T>>;\n",
        kernel().name, fmt::join(parameters(), ", "), scalar_type(real_));
    for (const Memory& memory : kernel().memories) {
      if (memory.space != Space::shared) continue;
      if (memory.element != real_) unsupported("a vector");
      source += fmt::format("  alignas(64) T {}[{}];\n", memory.name,
                            kernel().shape.shared_bytes / size_of(real_));
    }
    return source;
  }

  std::string intrinsic(const Instruction& i) const override {
    switch (i.op) {
      case Op::thread_index: return "0";
      case Op::group_index: return "group";
      case Op::lanes: return "N";
      case Op::barrier: return "";
      default: unsupported("a vector");
    }
  }

  std::string value_type(Type type, int width) const override {
    if (width > 2) unsupported("a vector");
    return width == 1 ? scalar_type(type) : fmt::format("runtime::Two<{}>", scalar_type(type));
  }

  std::string spelled(int id) const override {
    const Form form = forms_[id];
    std::string name = form == Form::same ? Printer::spelled(id) : fmt::format("v{}", id);
    if (view_ == View::scalar) return name;
    if (view_ == View::lane) {
      switch (form) {
        case Form::same: return name;
        case Form::ramp: return fmt::format("({} + l * {})", name, steps_[id]);
        case Form::first: return fmt::format("(l < {})", name);
        case Form::array: return name + "[l]";
        default: return name + "_lanes[l]";
      }
    }
    const Type type = kernel().body[id].type;
    if (form == Form::vector) return name;
    if (form == Form::first) return fmt::format("first_lanes(d, {})", name);
    if (type == Type::boolean)
      return form == Form::same ? fmt::format("first_lanes(d, {} ? N : 0)", name)
                                : fmt::format("mask_of(d, {})", name);
    return fmt::format("hn::{}({}, {})", form == Form::same ? "Set" : "LoadU",
                       type == Type::word ? "du" : "d", name);
  }

  template <class Spell>
  std::string seen_as(View view, const Spell& spell) {
    view_ = view;
    std::string result = spell();
    view_ = View::scalar;
    return result;
  }

  Form form_of(const Instruction& i, int position) const {
    return i.operands[position] == kAbsent ? Form::same : forms_[i.operands[position]];
  }

  void define(int id, Form form, const std::string& value) {
    forms_[id] = form;
    line(fmt::format("const {} v{} = {};", form == Form::vector ? "auto" : "long", id, value));
  }

  void statement(int id) override {
    const Instruction& i = kernel().body[id];
    bool is_same = i.op != Op::thread_index && !(i.op == Op::variable && i.type == real_);
    for (int position = 0; position < std::ssize(i.operands); ++position)
      is_same = is_same && form_of(i, position) == Form::same;
    if (is_same) return Printer::statement(id);
    guard_with(kAbsent);
    if (i.op == Op::variable || i.op == Op::assign) {
      if (operand(i, 0).type != real_) unsupported("a vector");
      forms_[id] = Form::vector;
      return line(seen_as(View::vector, [&] {
        return i.op == Op::assign ? fmt::format("{} = {};", text(i, 0), text(i, 1))
                                  : fmt::format("auto v{} = {};", id, text(i, 0));
      }));
    }
    if (i.op > Op::store) unsupported("a vector");
    if (as_ramp(id) || as_run(id)) return;
    const std::string value = seen_as(View::vector, [&] { return as_vector(i); });
    value.empty() ? by_lanes(id) : define(id, Form::vector, value);
  }

  // Also the conditions that ramps give.
  bool as_ramp(int id) {
    const Instruction& i = kernel().body[id];
    const Form a = form_of(i, 0);
    const Form b = form_of(i, 1);
    const auto step = [&](int position) {
      return form_of(i, position) == Form::ramp ? steps_[i.operands[position]] : "0";
    };
    if (i.op == Op::both && a <= Form::first && b <= Form::first) {
      define(id, Form::first, fmt::format("std::min<long>({}, {})", count(i, 0), count(i, 1)));
      return true;
    }
    if (a > Form::ramp || b > Form::ramp) return false;
    if (i.op == Op::less && step(0) == "1" && b == Form::same) {
      define(id, Form::first, fmt::format("(long){} - {}", text(i, 1), text(i, 0)));
      return true;
    }
    if (i.op == Op::thread_index) {
      steps_[id] = std::to_string(1);
    } else if (i.op == Op::add) {
      steps_[id] = a == b ? fmt::format("({} + {})", step(0), step(1)) : step(a == Form::same);
    } else if (i.op == Op::multiply && a != b) {
      steps_[id] = fmt::format("({} * (long){})", step(a == Form::same), text(i, a == Form::ramp));
    } else {
      return false;
    }
    define(id, Form::ramp, expression(i));
    return true;
  }

  std::string count(const Instruction& i, int position) const {
    if (i.operands[position] == kAbsent) return "N";
    return text(i, position) + (form_of(i, position) == Form::same ? " ? N : 0" : "");
  }

  // A load or store of the first lanes, at equal steps.
  bool as_run(int id) {
    const Instruction& i = kernel().body[id];
    if ((i.op != Op::load && i.op != Op::store) ||
        (i.type != real_ && (i.op == Op::store || i.width > 1)) ||
        memory_of(i).stored_as != Element::native || form_of(i, kIndex) > Form::ramp ||
        form_of(i, kGuard) > Form::first)
      return false;
    const bool is_ramp = form_of(i, kIndex) == Form::ramp;
    const std::string place = fmt::format(
        "d, {}, {}, {}", address(i), is_ramp ? steps_[i.operands[kIndex]] : "0", count(i, kGuard));
    if (i.type != real_) {
      forms_[id] = Form::array;
      line(fmt::format("{} v{}[N]; load_lanes(v{}, {});", scalar_type(i.type), id, id, place));
    } else if (i.op == Op::load) {
      define(id, Form::vector, fmt::format("load_run<{}>({})", i.width, place));
    } else {
      line(seen_as(View::vector, [&] {
        return fmt::format("store_run<{}>({}, {}, {});", i.width, place, text(i, kData),
                           text(i, kData + i.width - 1));
      }));
    }
    return true;
  }

  // Empty if Highway has no way.
  std::string as_vector(const Instruction& i) const {
    const auto call = [&](std::string_view name) {
      return fmt::format("hn::{}({}, {})", name, text(i, 0), text(i, 1));
    };
    if (i.op == Op::load || i.op == Op::store) return "";
    const Type given = operand(i, 0).type;
    if (i.op == Op::less) return given == real_ ? call("Lt") : "";
    if (i.op == Op::both && (form_of(i, 0) == Form::vector || form_of(i, 1) == Form::vector))
      return call("And");
    if (i.type != real_ && i.type != Type::word) return "";
    switch (i.op) {
      case Op::read: return text(i, 0);
      case Op::component:
        if (form_of(i, 0) != Form::vector) unsupported("a vector");
        return fmt::format("{}.{}", text(i, 0), "xy"[i.slot]);
      case Op::minimum: return call("Min");
      case Op::exclusive_or: return call("Xor");
      case Op::rotate:
        return fmt::format("rotate_left<{}>({})", operand(i, 1).range.low, text(i, 0));
      case Op::function: {
        constexpr std::array kNames{"Sqrt(",     "Round(",    "Exp(d, ", "Log(d, ",
                                    "Expm1(d, ", "Log1p(d, ", "Acos(d, "};
        return fmt::format("hn::{}{})", kNames.at(i.slot), text(i, 0));
      }
      case Op::select:
        return i.type != real_
                   ? ""
                   : fmt::format("hn::IfThenElse({}, {}, {})", text(i, 0), text(i, 1), text(i, 2));
      case Op::convert:
        if (given == i.type) return text(i, 0);
        return given == Type::word ? fmt::format("signed_real(d, {})", text(i, 0)) : "";
      case Op::hypot: return "";
      default: return vector_arithmetic(i);
    }
  }

  void by_lanes(int id) {
    const Instruction& i = kernel().body[id];
    std::string taken_apart;
    for (const int used : i.operands) {
      const std::string name = fmt::format("v{}_lanes", used);
      if (used != kAbsent && forms_[used] == Form::vector && taken_apart.find(name) == name.npos)
        taken_apart += fmt::format("const auto {} = lanes_of(d, v{}); ", name, used);
    }
    forms_[id] = Form::array;
    if (i.op != Op::store) line(fmt::format("{} v{}[N];", declared_type(i), id));
    line(seen_as(View::lane, [&] {
      const std::string guard = i.operands[kGuard] == kAbsent ? "true" : text(i, kGuard);
      return fmt::format("{{ {}for (int l = 0; l < N; ++l) {}; }}", taken_apart,
                         i.op == Op::store ? fmt::format("if ({}) {}", guard, store(i))
                                           : fmt::format("v{}[l] = {}", id, expression(i)));
    }));
  }

  Type real_;
  std::vector<Form> forms_;
  std::vector<std::string> steps_;
  View view_ = View::scalar;
};

}  // namespace

std::string print_lanes(const Kernel& kernel, Type real) {
  return LanesPrinter(kernel, real).print();
}

}  // namespace undula::codegen

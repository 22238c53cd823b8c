#include "codegen/printer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/elements.hpp"
#include "core/error.hpp"

namespace undula::codegen {

std::string Printer::print() {
  output_ = opening();
  texts_.resize(kernel_.body.size());
  for (size_t id = 0; id < kernel_.body.size(); ++id) statement(static_cast<int>(id));
  guard_with(kAbsent);
  return output_ + "}\n";
}

std::string Printer::definition(const Instruction& i, const std::string& name) const {
  return fmt::format("const {} {} = {};", declared_type(i), name, expression(i));
}

std::string Printer::scalar_type(Type type) const {
  switch (type) {
    case Type::boolean: return "bool";
    case Type::integer: return "long";
    case Type::word: return "uint";
    case Type::float32: return "float";
    case Type::float64: return "double";
    default: return "void";
  }
}

std::string Printer::value_type(Type type, int width) const {
  return width == 1 ? scalar_type(type) : fmt::format("{}{}", scalar_type(type), width);
}

std::string Printer::real_constant(const Instruction& instruction) const {
  if (instruction.type == Type::float32) {
    return fmt::format("{:.8e}f", static_cast<float>(instruction.constant));
  }
  return fmt::format("{:.16e}", static_cast<double>(instruction.constant));
}

std::string Printer::real_arithmetic(const Instruction& i) const {
  switch (i.op) {
    case Op::negate: return "-" + text(i, 0);
    case Op::divide: return fmt::format("{} / {}", text(i, 0), text(i, 1));
    case Op::multiply: return fmt::format("{} * {}", text(i, 0), text(i, 1));
    case Op::fma: return fmt::format("fma({}, {}, {})", text(i, 0), text(i, 1), text(i, 2));
    default:
      if (operand(i, 1).op == Op::negate) {
        return fmt::format("{} - {}", text(i, 0), text(operand(i, 1), 0));
      }
      return fmt::format("{} + {}", text(i, 0), text(i, 1));
  }
}

std::string Printer::vector_arithmetic(const Instruction& i) const {
  const auto negated = [&](int position) { return operand(i, position).op == Op::negate; };
  const auto bare = [&](int position) {
    return negated(position) ? text(operand(i, position), 0) : text(i, position);
  };
  switch (i.op) {
    case Op::negate: return fmt::format("hn::Neg({})", text(i, 0));
    case Op::multiply: return fmt::format("hn::Mul({}, {})", text(i, 0), text(i, 1));
    case Op::divide: return fmt::format("hn::Div({}, {})", text(i, 0), text(i, 1));
    case Op::fma:
      return fmt::format("hn::{}Mul{}({}, {}, {})", negated(1) ? "Neg" : "",
                         negated(2) ? "Sub" : "Add", text(i, 0), bare(1), bare(2));
    default: return fmt::format("hn::{}({}, {})", negated(1) ? "Sub" : "Add", text(i, 0), bare(1));
  }
}

std::string Printer::pack(Type type, const std::vector<std::string>& parts) const {
  return fmt::format("{}{{{}}}", value_type(type, static_cast<int>(parts.size())),
                     fmt::join(parts, ", "));
}

std::string Printer::qualifier(const Memory& memory) const {
  return memory.space == Space::table || memory.space == Space::uniform ? "const " : "";
}

std::string Printer::address(const Instruction& access) const {
  // A constant added to the pointer, not to the index, becomes an immediate offset.
  const Instruction& index = operand(access, kIndex);
  if (index.op == Op::add && operand(index, 1).op == Op::constant) {
    return fmt::format("{} + {} + {}", memory_of(access).name, text(index, 0), text(index, 1));
  }
  return fmt::format("{} + {}", memory_of(access).name, text(access, kIndex));
}

std::string Printer::pointer(const Instruction& access) const {
  return fmt::format("({}{}*)({})", qualifier(memory_of(access)),
                     value_type(access.type, access.width), address(access));
}

std::string Printer::stored_value(const Instruction& access) const {
  std::vector<std::string> parts(access.width);
  for (int i = 0; i < access.width; ++i) parts[i] = text(access, kData + i);
  return access.width == 1 ? parts[0] : pack(access.type, parts);
}

std::string Printer::load(const Instruction& access) const {
  switch (memory_of(access).stored_as) {
    case Element::native: return "*" + pointer(access);
    case Element::float16: return fmt::format("load_half({})", address(access));
    case Element::bfloat16:
      return fmt::format("as_float((unsigned int)*({}) << 16)", address(access));
    default: return fmt::format("(float)*({})", address(access));
  }
}

std::string Printer::store(const Instruction& access) const {
  const Element element = memory_of(access).stored_as;
  const std::string value = stored_value(access);
  switch (element) {
    case Element::native: return fmt::format("*{} = {}", pointer(access), value);
    case Element::float16: return fmt::format("store_half({}, {})", address(access), value);
    case Element::bfloat16:
      return fmt::format(
          "*({0}) = {1} != {1} ? 0x7fc0 : (as_uint({1}) + 0x7fff + (as_uint({1}) >> 16 & 1)) >> 16",
          address(access), value);
    default:
      return fmt::format("*({}) = rint(fmin(fmax({}, {}.0f), {}.0f))", address(access), value,
                         range_of(element).low, range_of(element).high);
  }
}

bool Printer::has_narrow_memory() const {
  return std::any_of(kernel_.memories.begin(), kernel_.memories.end(),
                     [](const Memory& memory) { return memory.stored_as != Element::native; });
}

std::string Printer::pointer_type(const Memory& memory) const {
  constexpr std::array kNarrow{"",      "unsigned short", "unsigned short",
                               "short", "signed char",    "unsigned char"};
  const std::string narrow = kNarrow.at(static_cast<size_t>(memory.stored_as));
  return qualifier(memory) + (narrow.empty() ? scalar_type(memory.element) : narrow) + "*";
}

std::vector<std::string> Printer::parameters() const {
  std::vector<std::string> list;
  for (const Memory& memory : kernel_.memories) {
    if (memory.space == Space::shared) continue;
    const bool alone = memory.space == Space::table || memory.space == Space::uniform;
    list.push_back(pointer_type(memory) + (alone ? " __restrict__ " : " ") + memory.name);
  }
  for (const Scalar& scalar : kernel_.scalars) {
    list.push_back(scalar_type(scalar.type) + " " + scalar.name);
  }
  return list;
}

void Printer::unsupported(std::string_view dialect) {
  fail(ErrorKind::internal, "internal fault: a kernel uses a feature that {} lacks", dialect);
}

std::string Printer::declared_type(const Instruction& i) const {
  if (i.type == Type::integer && i.width == 1 && i.range.fits_32_bits()) return "int";
  return value_type(i.type, i.width);
}

std::string Printer::integer_arithmetic(const Instruction& i) const {
  const bool narrow = i.range.fits_32_bits() && operand(i, 0).range.fits_32_bits() &&
                      operand(i, 1).range.fits_32_bits();
  const std::string cast = narrow || i.type == Type::word ? "" : "(long)";
  switch (i.op) {
    case Op::add: return fmt::format("{}{} + {}", cast, text(i, 0), text(i, 1));
    case Op::multiply: return fmt::format("{}{} * {}", cast, text(i, 0), text(i, 1));
    default:
      return fmt::format("(unsigned {}){} / {}", narrow ? "int" : "long", text(i, 0), text(i, 1));
  }
}

std::string Printer::expression(const Instruction& i) const {
  switch (i.op) {
    case Op::constant:
      if (is_real(i.type)) return real_constant(i);
      return std::to_string(i.range.low) + (i.type == Type::word ? "u" : "");
    case Op::argument: return kernel_.scalars[i.slot].name;
    case Op::add:
    case Op::multiply:
    case Op::negate:
    case Op::fma:
    case Op::divide: return is_real(i.type) ? real_arithmetic(i) : integer_arithmetic(i);
    case Op::minimum: return fmt::format("{0} < {1} ? {0} : {1}", text(i, 0), text(i, 1));
    case Op::function: {
      constexpr std::array kNames{"sqrt",  "rint", "exp",    "log",   "expm1",
                                  "log1p", "acos", "__cosf", "__sinf"};
      return fmt::format("{}({})", kNames.at(i.slot), text(i, 0));
    }
    case Op::exclusive_or: return fmt::format("{} ^ {}", text(i, 0), text(i, 1));
    case Op::rotate: return fmt::format("{0} << {1} | {0} >> (32 - {1})", text(i, 0), text(i, 1));
    case Op::hypot: return fmt::format("hypot({}, {})", text(i, 0), text(i, 1));
    case Op::less: return fmt::format("{} < {}", text(i, 0), text(i, 1));
    case Op::equal: return fmt::format("{} == {}", text(i, 0), text(i, 1));
    case Op::both: return fmt::format("{} && {}", text(i, 0), text(i, 1));
    case Op::select: return fmt::format("{} ? {} : {}", text(i, 0), text(i, 1), text(i, 2));
    case Op::convert:
      if (operand(i, 0).type == i.type) return text(i, 0);
      return fmt::format("({}){}{}", scalar_type(i.type),
                         operand(i, 0).type == Type::word ? "(int)" : "", text(i, 0));
    case Op::extract: return fmt::format("{} >> {} & {}", text(i, 0), text(i, 1), text(i, 2));
    case Op::read: return text(i, 0);
    case Op::component: return fmt::format("{}.{}", text(i, 0), "xyzw"[i.slot]);
    case Op::load: {
      if (i.operands[kGuard] == kAbsent) return load(i);
      const std::string zero = fmt::format("({})0", scalar_type(i.type));
      return fmt::format("{} ? {} : {}", text(i, kGuard), load(i),
                         i.width == 1 ? zero : pack(i.type, std::vector(i.width, zero)));
    }
    default: return intrinsic(i);
  }
}

void Printer::statement(int id) {
  const Instruction& i = kernel_.body[id];
  if (i.op == Op::constant || i.op == Op::negate || i.op == Op::component) {
    texts_[id] = expression(i);  // These are spelled out where they are used.
    return;
  }
  texts_[id] = fmt::format("v{}", id);
  guard_with(i.op >= Op::store && i.op <= Op::await ? i.operands[kGuard] : kAbsent);
  if (is_pure(i.op) || i.op == Op::load || i.op == Op::draw || i.op == Op::read) {
    line(definition(i, texts_[id]));
  } else if (i.op == Op::variable) {
    line(fmt::format("{} {} = {};", declared_type(i), texts_[id], text(i, 0)));
  } else if (i.op == Op::assign) {
    line(fmt::format("{} = {};", text(i, 0), text(i, 1)));
  } else if (i.op == Op::loop) {
    line(fmt::format("{3}for ({0} {1} = 0; {1} < {2}; ++{1}) {{", declared_type(i), texts_[id],
                     text(i, 0), i.slot == 1 ? rolled() : ""));
    ++depth_;
  } else if (i.op == Op::branch) {
    line(fmt::format("if ({}) {{", text(i, 0)));
    ++depth_;
  } else if (i.op == Op::end) {
    --depth_;
    line("}");
  } else {
    line((i.op == Op::store ? store(i) : intrinsic(i)) + ";");
  }
}

void Printer::guard_with(int condition) {
  if (condition == open_guard_) return;
  if (open_guard_ != kAbsent) {
    --depth_;
    line("}");
  }
  if (condition != kAbsent) {
    line(fmt::format("if ({}) {{", texts_[condition]));
    ++depth_;
  }
  open_guard_ = condition;
}

void Printer::line(std::string_view text) {
  output_.append(static_cast<size_t>(depth_) * 2, ' ').append(text).push_back('\n');
}

}  // namespace undula::codegen

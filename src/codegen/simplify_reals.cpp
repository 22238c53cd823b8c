// Constant factors and signs float outwards until an addition can absorb them in a fused
// multiply-add:  p x + q y = p (x + (q / p) y).  A rotation by a constant and the sum and
// difference that follow it then take six operations, not ten (Linzer and Feig, 1993).
#include <cmath>
#include <limits>

#include "codegen/simplify.hpp"

namespace undula::codegen {
namespace {

// factor * value. A constant has no value.
struct Scaled {
  long double factor;
  Value value;
};

bool is_unit(long double factor) {
  return std::abs(std::abs(factor) - 1) < 8 * std::numeric_limits<long double>::epsilon();
}

Scaled take_apart(Value value) {
  if (const auto known = value.constant()) return {*known, {}};
  if (value.op() == Op::negate) {
    const Scaled inner = take_apart(value.operand(0));
    return {-inner.factor, inner.value};
  }
  if (value.op() == Op::multiply && value.operand(0).constant()) {
    return {*value.operand(0).constant(), value.operand(1)};
  }
  return {1, value};
}

Value with_sign(long double sign, Value value) {
  return sign > 0 ? value : value.builder->make(Op::negate, value.type(), {value});
}

Value scale(long double factor, Value value) {
  Builder& builder = *value.builder;
  const Type type = value.type();
  if (factor == 0) return builder.constant(type, 0);
  if (is_unit(factor)) return with_sign(factor, value);
  const Value magnitude = builder.constant(type, std::abs(factor));
  return with_sign(factor, builder.make(Op::multiply, type, {magnitude, value}));
}

// addend + term, where `addend` is already in its final form.
Value accumulate(Value addend, const Scaled& term) {
  Builder& builder = *addend.builder;
  const Type type = addend.type();
  const auto fma = [&](Value x, Value y) {
    return builder.make(Op::fma, type, {x, with_sign(term.factor, y), addend});
  };
  if (!is_unit(term.factor)) return fma(builder.constant(type, std::abs(term.factor)), term.value);
  if (term.value.op() == Op::multiply) return fma(term.value.operand(0), term.value.operand(1));
  if (addend.op() != Op::negate) {
    return builder.make(Op::add, type, {addend, with_sign(term.factor, term.value)});
  }
  if (term.factor > 0) return builder.make(Op::add, type, {term.value, addend});
  return with_sign(-1, builder.make(Op::add, type, {addend.operand(0), term.value}));
}

}  // namespace

Value multiply_reals(Value a, Value b) {
  const Scaled x = take_apart(a);
  const Scaled y = take_apart(b);
  const long double factor = x.factor * y.factor;
  if (x.value.present() && y.value.present()) {
    return scale(factor, a.builder->make(Op::multiply, a.type(), {x.value, y.value}));
  }
  if (x.value.present() || y.value.present()) {
    return scale(factor, x.value.present() ? x.value : y.value);
  }
  return a.builder->constant(a.type(), factor);
}

Value add_reals(Value a, Value b) {
  Scaled x = take_apart(a);
  Scaled y = take_apart(b);
  if (x.factor == 0 || y.factor == 0) return x.factor == 0 ? b : a;
  if (x.value.id == y.value.id) {
    return x.value.present() ? scale(x.factor + y.factor, x.value)
                             : a.builder->constant(a.type(), x.factor + y.factor);
  }
  if (!x.value.present()) return accumulate(a, y);
  if (!y.value.present()) return accumulate(b, x);
  if (is_unit(x.factor) || is_unit(y.factor)) {
    // The term that a fused multiply-add can absorb goes second.
    if (!is_unit(x.factor) || (is_unit(y.factor) && x.value.op() == Op::multiply)) std::swap(x, y);
    return accumulate(with_sign(x.factor, x.value), y);
  }
  // Taking out the larger factor keeps the ratio, and with it the rounding error, small.
  if (std::abs(x.factor) < std::abs(y.factor)) std::swap(x, y);
  const Scaled sum = take_apart(accumulate(x.value, {y.factor / x.factor, y.value}));
  return scale(x.factor * sum.factor, sum.value);
}

}  // namespace undula::codegen

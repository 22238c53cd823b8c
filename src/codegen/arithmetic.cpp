#include "codegen/arithmetic.hpp"

#include <algorithm>

#include "codegen/simplify.hpp"
#include "core/error.hpp"

namespace undula::codegen {

Value operator+(Value a, Value b) {
  ensure(a.type() == b.type(), "the terms of a sum have one type");
  if (a.type() == Type::word) return a.builder->make(Op::add, Type::word, {a, b});
  return is_real(a.type()) ? add_reals(a, b) : add_integers(a, b);
}

Value operator*(Value a, Value b) {
  ensure(a.type() == b.type(), "the factors of a product have one type");
  return is_real(a.type()) ? multiply_reals(a, b) : multiply_integers(a, b);
}

Value operator-(Value a) { return a * -1; }

Value operator/(Value a, std::int64_t divisor) {
  if (is_real(a.type())) return a * (1.0L / divisor);
  ensure(a.type() == Type::integer && a.range().low >= 0 && divisor > 0,
         "a division is of non-negative integers");
  return divide_integer(a, divisor);
}

// Written as a difference, so that putting quotient and remainder together again cancels.
Value operator%(Value a, std::int64_t divisor) {
  return within(a - a / divisor * divisor, {0, divisor - 1});
}

Value operator/(Value a, Value divisor) {
  if (is_real(a.type())) return a.builder->make(Op::divide, a.type(), {a, divisor});
  if (const auto known = divisor.constant()) return a / static_cast<std::int64_t>(*known);
  ensure(a.type() == Type::integer && a.range().low >= 0 && divisor.range().low > 0,
         "a division is of non-negative integers");
  return a.builder->make(Op::divide, Type::integer, {a, divisor}, {0, a.range().high});
}

Value operator%(Value a, Value divisor) {
  return within(a - a / divisor * divisor, {0, divisor.range().high - 1});
}

Value extract(Value word, Value first, int count) {
  const std::int64_t mask = (std::int64_t{1} << std::min(count, 31)) - 1;
  return word.builder->make(Op::extract, Type::integer, {word, first, word.builder->integer(mask)},
                            {0, mask});
}

Value within(Value a, Range range) {
  if (!a.constant()) a.builder->narrow(a, range);
  return a;
}

Value hypot(Value a, Value b) { return a.builder->make(Op::hypot, a.type(), {a, b}); }

Value apply(Function function, Value a) {
  return a.builder->make(Op::function, a.type(), {a}, {}, static_cast<int>(function));
}

Value operator^(Value a, Value b) { return a.builder->make(Op::exclusive_or, Type::word, {a, b}); }

Value rotl(Value a, int bits) {
  return bits == 0 ? a : a.builder->make(Op::rotate, Type::word, {a, a.builder->integer(bits)});
}

Value minimum(Value a, Value b) {
  if (is_real(a.type())) return a.builder->make(Op::minimum, a.type(), {a, b});
  const Range x = a.range();
  const Range y = b.range();
  if (x.high <= y.low) return a;
  if (y.high <= x.low) return b;
  return a.builder->make(Op::minimum, Type::integer, {a, b},
                         {std::min(x.low, y.low), std::min(x.high, y.high)});
}

Value operator<(Value a, Value b) {
  if (a.range().high < b.range().low) return a.builder->truth(true);
  if (a.range().low >= b.range().high) return a.builder->truth(false);
  return a.builder->make(Op::less, Type::boolean, {a, b});
}

Value equal(Value a, Value b) {
  if (a.id == b.id) return a.builder->truth(true);
  if (a.range().high < b.range().low || b.range().high < a.range().low) {
    return a.builder->truth(false);
  }
  return a.builder->make(Op::equal, Type::boolean, {a, b});
}

Value both(Value a, Value b) {
  if (!a.present() || !b.present()) return a.present() ? a : b;
  if (a.constant() == 1 || b.constant() == 0 || a.id == b.id) return b;
  if (b.constant() == 1 || a.constant() == 0) return a;
  return a.builder->make(Op::both, Type::boolean, {a, b});
}

Value select(Value condition, Value if_true, Value if_false) {
  if (!condition.present() || if_true.id == if_false.id) return if_true;
  if (const auto known = condition.constant()) return *known != 0 ? if_true : if_false;
  const Range x = if_true.range();
  const Range y = if_false.range();
  return condition.builder->make(Op::select, if_true.type(), {condition, if_true, if_false},
                                 {std::min(x.low, y.low), std::max(x.high, y.high)});
}

Value convert(Value a, Type type) {
  ensure(is_real(type) || (type == Type::word && !is_real(a.type())),
         "a conversion gives a real number, or a word of an integer");
  if (a.type() == type) return a;
  if (const auto known = a.constant(); known && a.type() != Type::word)
    return a.builder->constant(type, *known);
  return a.builder->make(Op::convert, type, {a});
}

Value rounded(Value a) { return a.constant() ? a : a.builder->make(Op::convert, a.type(), {a}); }

}  // namespace undula::codegen

// Integers are kept as sums of multiples of atoms, in one order and with the constant last. The
// addresses of an unrolled loop then share one base and differ by immediate offsets.
#include <algorithm>
#include <map>
#include <memory_resource>

#include "codegen/simplify.hpp"

namespace undula::codegen {
namespace {

using std::int64_t;

int64_t saturate(__int128_t value) {
  return static_cast<int64_t>(std::clamp<__int128_t>(value, -Range::kLimit, Range::kLimit));
}

Range sum_range(Range a, Range b) {
  return {saturate(__int128_t{a.low} + b.low), saturate(__int128_t{a.high} + b.high)};
}

Range product_range(Range a, Range b) {
  const auto [low, high] = std::minmax({__int128_t{a.low} * b.low, __int128_t{a.low} * b.high,
                                        __int128_t{a.high} * b.low, __int128_t{a.high} * b.high});
  return {saturate(low), saturate(high)};
}

struct LinearForm {
  std::array<std::byte, 1024> room;
  std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};
  std::pmr::map<int, int64_t> terms{&arena};  // From an atom to its coefficient.
  int64_t constant = 0;

  void add(Value value, int64_t factor) {
    if (const auto known = value.constant()) {
      constant += factor * static_cast<int64_t>(*known);
    } else if (value.op() == Op::add) {
      add(value.operand(0), factor);
      add(value.operand(1), factor);
    } else if (value.op() == Op::multiply && value.operand(1).constant()) {
      add(value.operand(0), factor * static_cast<int64_t>(*value.operand(1).constant()));
    } else {
      terms[value.id] += factor;
    }
  }

  // `range` is what the caller knows of the whole.
  Value build(Builder& builder, Range range) const {
    if (range.low == range.high) return builder.integer(range.low);
    Value sum;
    const auto append = [&](Value term) {
      sum = !sum.present() ? term
                           : builder.make(Op::add, Type::integer, {sum, term},
                                          sum_range(sum.range(), term.range()));
    };
    for (const auto& [id, coefficient] : terms) {
      const Value atom{&builder, id};
      if (coefficient == 1) {
        append(atom);
      } else if (coefficient != 0) {
        const Value factor = builder.integer(coefficient);
        append(builder.make(Op::multiply, Type::integer, {atom, factor},
                            product_range(atom.range(), factor.range())));
      }
    }
    if (sum.present()) builder.narrow(sum, sum_range(range, {-constant, -constant}));
    if (constant != 0 || !sum.present()) append(builder.integer(constant));
    return sum;
  }
};

}  // namespace

Value add_integers(Value a, Value b) {
  if (b.op() == Op::constant && b.range().low == 0) return a;
  LinearForm form;
  form.add(a, 1);
  form.add(b, 1);
  return form.build(*a.builder, sum_range(a.range(), b.range()));
}

Value multiply_integers(Value a, Value b) {
  const Range range = product_range(a.range(), b.range());
  if (a.constant() || (!b.constant() && a.id > b.id)) std::swap(a, b);
  if (!b.constant()) return a.builder->make(Op::multiply, Type::integer, {a, b}, range);
  LinearForm form;
  form.add(a, static_cast<int64_t>(*b.constant()));
  return form.build(*a.builder, range);
}

Value divide_integer(Value a, int64_t divisor) {
  Builder& builder = *a.builder;
  const Range range{a.range().low / divisor, a.range().high / divisor};
  if (divisor == 1) return a;
  if (range.low == range.high) return builder.integer(range.low);
  if (a.op() == Op::divide && a.operand(1).constant()) {
    return divide_integer(a.operand(0), divisor * static_cast<int64_t>(*a.operand(1).constant()));
  }
  // (x + q d) / d = x / d + q, as long as x stays non-negative.
  if (a.op() == Op::add && a.operand(1).constant() >= divisor && a.operand(0).range().low >= 0) {
    const int64_t whole = static_cast<int64_t>(*a.operand(1).constant()) / divisor;
    const Value rest = add_integers(a, builder.integer(-whole * divisor));
    return add_integers(divide_integer(rest, divisor), builder.integer(whole));
  }
  return builder.make(Op::divide, Type::integer, {a, builder.integer(divisor)}, range);
}

}  // namespace undula::codegen

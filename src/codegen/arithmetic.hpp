#pragma once

#include <concepts>

#include "codegen/builder.hpp"

// Arithmetic on symbolic values. Every operation simplifies as it builds, from its operands alone,
// so one formula gives the same roundings in whatever kernel it stands.
namespace undula::codegen {

Value operator+(Value a, Value b);
Value operator*(Value a, Value b);
Value operator-(Value a);
inline Value operator-(Value a, Value b) { return a + -b; }

// Of reals, or for an integer dividend that is never negative.
Value operator/(Value a, std::int64_t divisor);
Value operator%(Value a, std::int64_t divisor);
Value operator/(Value a, Value divisor);
Value operator%(Value a, Value divisor);

// The integer in `count` bits of a word, from bit `first` on. It is less than 2^31.
Value extract(Value word, Value first, int count);

// Records the caller's promise about an integer.
Value within(Value a, Range range);

// The root of the sum of squares, without overflow on the way.
Value hypot(Value a, Value b);

Value apply(Function function, Value a);

// Of words.
Value operator^(Value a, Value b);
Value rotl(Value a, int bits);

Value minimum(Value a, Value b);
inline Value maximum(Value a, Value b) { return -minimum(-a, -b); }
Value operator<(Value a, Value b);
Value equal(Value a, Value b);

// An absent condition counts as true.
Value both(Value a, Value b);
Value select(Value condition, Value if_true, Value if_false);
Value convert(Value a, Type type);

// A real value as it is after rounding: the simplifier does not look inside it.
Value rounded(Value a);

template <class T>
concept Number = std::integral<T> || std::floating_point<T>;

template <Number T>
Value like(Value model, T number) {
  return model.builder->constant(model.type(), static_cast<long double>(number));
}
Value operator+(Value a, Number auto b) { return a + like(a, b); }
Value operator-(Value a, Number auto b) { return a - like(a, b); }
Value operator*(Value a, Number auto b) { return a * like(a, b); }
Value operator^(Value a, Number auto b) { return a ^ like(a, b); }
Value operator<(Value a, Number auto b) { return a < like(a, b); }
Value minimum(Value a, Number auto b) { return minimum(a, like(a, b)); }
Value maximum(Value a, Number auto b) { return maximum(a, like(a, b)); }
Value equal(Value a, Number auto b) { return equal(a, like(a, b)); }

}  // namespace undula::codegen

#include "channel/math/phasor.hpp"

#include <numbers>

namespace undula::channel {
namespace {

using codegen::Function;
using codegen::Type;

constexpr long double kLongPi = std::numbers::pi_v<long double>;

// Taylor's series of cos(pi x) or of sin(pi x) / x, by whether `power` is 0 or 1.
Value series(Value square, int power, int terms) {
  std::vector<long double> factors{power == 0 ? 1 : kLongPi};
  for (int n = power + 2; std::ssize(factors) < terms; n += 2)
    factors.push_back(-factors.back() * kLongPi * kLongPi / (n * (n - 1)));
  Value sum = like(square, factors.back());
  for (int i = terms - 2; i >= 0; --i) sum = sum * square + factors[i];
  return sum;
}

}  // namespace

Long operator*(Long a, Long b) {
  if (!a.low.present() && !b.low.present()) return {a.high * b.high};
  // A constant factor that moved outwards would come between the product and its error.
  a.high = rounded(a.high);
  b.high = rounded(b.high);
  const Value high = rounded(a.high * b.high);
  Value low = a.high * b.high - high;
  if (b.low.present()) low = low + a.high * b.low;
  if (a.low.present()) low = low + a.low * b.high;
  return {high, low};
}

Long widened(const Team& team, Value high, Value low) {
  if (team.wide != team.real) return {high};
  return {high, low.present() ? low : like(high, 0)};
}

Long narrowed(const Team& team, Long wide) {
  if (team.wide == team.real) return wide;
  const Value high = convert(wide.high, team.real);
  return {high, convert(wide.high - convert(high, team.wide), team.real)};
}

Long reduced(Long turns, int period) {
  const auto rest = [period](Value x) { return x - apply(Function::rint, x / period) * period; };
  if (!turns.low.present()) return {rest(turns.high)};
  // Knuth's sum of two without error: `low` may have become the larger.
  const Value a = rounded(rest(turns.high));
  const Value b = rounded(turns.low);
  const Value sum = a + b;
  const Value taken = sum - a;
  return {rest(sum), (a - (sum - taken)) + (b - taken)};
}

Value fraction(const Team& team, Long turns) {
  const auto rest = [](Value x) { return x - apply(Function::rint, x); };
  const Value high = rest(turns.high);
  return convert(turns.low.present() ? rest(high + turns.low) : high, team.real);
}

// The half angle keeps the series short, and their terms small.
Complex phasor(Value turns) {
  const int terms = turns.type() == Type::float32 ? 6 : 11;
  const Value x = rounded(turns);
  const Value square = rounded(x * x);
  const Value cosine = series(square, 0, terms + 1);
  const Value sine = rounded(series(square, 1, terms) * x);
  return {cosine * cosine - sine * sine, rounded(sine + sine) * cosine};
}

Complex quick_phasor(const Team& team, Value turns) {
  if (!team.traits.has_rough_sines) {
    const Complex exact = phasor(turns);
    return {exact.re, rounded(exact.im)};
  }
  const Value angle = turns * (2 * kLongPi);
  return {apply(Function::rough_cos, angle), apply(Function::rough_sin, angle)};
}

Value random_turns(const Team& team, Value word, int first) {
  return convert(rotl(word, first), team.real) * 0x1p-32;
}

void ComplexSum::add(Complex term) const {
  const Complex old = get();
  re_.set(old.re + term.re);
  im_.set(old.im + term.im);
}

void ComplexSum::add(Complex a, Value b) const {
  const Value factor = b.op() == codegen::Op::multiply ? rounded(b) : b;
  add(a * factor);
}

void ComplexSum::add(Complex a, Complex b) const {
  add(a, b.re);
  add(times_i(a), b.im);
}

Delays::Delays(const Team& team)
    : team_(team),
      singles_(team.input("single_delays", Type::float32)),
      doubles_(team.input("double_delays", team.wide)),
      are_doubles_(team.count("are_doubles")) {}

// A device without float64 gets each double as two floats.
Long Delays::at(Value index, Value guard) const {
  const Value is_double = equal(are_doubles_, 1);
  const Value single = load({singles_, index, both(guard, equal(are_doubles_, 0))});
  if (team_.wide == Type::float64) {
    const Value given = load({doubles_, index, both(guard, is_double)});
    return widened(team_, given + convert(single, Type::float64));
  }
  const Complex parts = codegen::load_complex({doubles_, index * 2, both(guard, is_double)});
  return {parts.re + single, parts.im};
}

void Delays::prefetch(Value index, std::int64_t count) const {
  codegen::Builder& b = team_.builder;
  b.prefetch({singles_, index, equal(are_doubles_, 0)}, b.integer(4 * count));
  b.prefetch({doubles_, index, equal(are_doubles_, 1)}, b.integer(8 * count));
}

}  // namespace undula::channel

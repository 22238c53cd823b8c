#pragma once

#include "codegen/complex.hpp"
#include "runtime/team.hpp"

// Phases count turns, so that whole ones can be dropped before anything is rounded.
namespace undula::channel {

using codegen::Complex;
using codegen::load;
using codegen::store;
using codegen::Value;
using runtime::Team;

// high + low. Where the type has digits to spare there is no `low`.
struct Long {
  Value high, low{};
};

Long operator*(Long a, Long b);
inline Long operator-(Long a) { return {-a.high, a.low.present() ? -a.low : a.low}; }

// A number of the team's wide type, with about twice the digits of its real type.
Long widened(const Team& team, Value high, Value low = {});
// The same as two reals.
Long narrowed(const Team& team, Long wide);

// Less a multiple of `period`, so that it is within half a period of zero.
Long reduced(Long turns, int period = 1);
// What is left after whole turns, as one real.
Value fraction(const Team& team, Long turns);

// exp(2 pi i turns), within half a turn of zero. It has the same bits on every device.
Complex phasor(Value turns);
// This may err by 2^-21.
Complex quick_phasor(const Team& team, Value turns);

// From -1/2 to 1/2. Bits `first` and on of the word, counted from the top, decide it.
Value random_turns(const Team& team, Value word, int first = 0);

// A Variable for each part.
class ComplexSum {
 public:
  explicit ComplexSum(const Team& team) : re_(team.number(0)), im_(team.number(0)) {}
  Complex get() const { return {re_.get(), im_.get()}; }
  void set(Complex value) const {
    re_.set(value.re);
    im_.set(value.im);
  }
  void add(Complex term) const;
  void add(Complex a, Value b) const;
  void add(Complex a, Complex b) const;

 private:
  codegen::Variable re_, im_;
};

// Delays in float32 or float64, as an argument says.
class Delays {
 public:
  explicit Delays(const Team& team);
  Long at(Value index, Value guard) const;
  void prefetch(Value index, std::int64_t count) const;

 private:
  const Team& team_;
  codegen::MemoryRef singles_, doubles_;
  Value are_doubles_;
};

}  // namespace undula::channel

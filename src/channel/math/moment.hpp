#pragma once

#include "channel/math/phasor.hpp"
#include "core/threefry.hpp"

namespace undula::channel {

// What the kernels that make fading share: an item is a part of one link's gains at one time, and
// random words depend on the seed, a link's number and a counter alone.
class Moment {
 public:
  explicit Moment(const Team& team) : team_(team) {
    const auto times = team.input("times", team.real);
    const Value links = team.divisor("links");
    const Value parts = team.divisor("parts");
    part = team.item % parts;
    row = team.item / parts;
    link = row % links;
    const auto word = [&](const std::string& name) {
      return convert(team.offset(name), codegen::Type::word);
    };
    key_[0] = word("key_low");
    key_[1] = word("key_high");
    const Complex parts_of_time = codegen::load_complex({times, row / links * 2});
    time_ = {parts_of_time.re, parts_of_time.im};
  }

  std::array<Value, 2> random(Value stream, Value counter) const {
    return threefry(key_, {convert(stream, codegen::Type::word), counter});
  }

  // What a Doppler shift has come to, give or take whole turns. It is within about one of zero.
  Value turns(Value shift) const {
    shift = rounded(shift);
    const Value whole = apply(codegen::Function::rint, shift * time_.high);
    return shift * time_.high - whole + shift * time_.low;
  }

  // exp(2 pi i turns), for a few turns.
  Complex wave(Value turns) const {
    return quick_phasor(team_, turns - apply(codegen::Function::rint, turns));
  }

  Value part, link;
  Value row;  // Of the array [time][link].

 private:
  const Team& team_;
  std::array<Value, 2> key_;
  Long time_;
};

}  // namespace undula::channel

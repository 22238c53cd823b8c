#include "fdtd/math/yee.hpp"

namespace undula::fdtd {

Differences differences(Field field, const Vector& other,
                        const std::function<Value(int, int)>& beside) {
  Differences all;
  for (int axis = 0; axis < 3; ++axis) {
    for (int k = 0; k < 2; ++k) {
      const int c = (axis + 1 + k) % 3;
      const Value there = beside(axis, c);
      all[axis][k] = field == kElectric ? other[c] - there : there - other[c];
    }
  }
  return all;
}

Vector curl(const Differences& differences, const Vector& slopes) {
  Vector result;
  for (int c = 0; c < 3; ++c) {
    const int next = (c + 1) % 3;
    const int last = (c + 2) % 3;
    const Value against = rounded(slopes[last] * differences[last][1]);
    result[c] = rounded(slopes[next] * differences[next][0] - against);
  }
  return result;
}

void absorb(int axis, const Differences& differences, Value decay, Value gain,
            std::span<Value, 2> psi, Vector& curl) {
  curl[(axis + 2) % 3] = curl[(axis + 2) % 3] + psi[0];
  curl[(axis + 1) % 3] = curl[(axis + 1) % 3] - psi[1];
  for (int k = 0; k < 2; ++k) {
    const Value kept = rounded(decay * psi[k]);
    psi[k] = rounded(kept + gain * differences[axis][k]);
  }
}

void polarize(Value field, std::span<const Value> coefficients, std::span<Value> state,
              Value& curl) {
  const Value current = state.size() == 1 ? state[0] : state[0] + state[1];
  for (size_t k = 0; k < state.size(); ++k) {
    const Value driven = rounded(coefficients[2 * k + 1] * field);
    const Value change = driven + coefficients[2 * k] * current;
    state[k] = k == 0 ? change + state[k] : change - state[k];
  }
  curl = curl - current;
}

Vector advance(Field field, const Physics& physics, const Vector& before, const Vector& curl,
               const std::function<Value(int)>& coefficient) {
  const Response response = physics.response[field];
  Vector after;
  for (int c = 0; c < 3; ++c) {
    const Value push = field == kElectric ? curl[c] : -curl[c];
    const Value kept = response == Response::lossy
                           ? rounded(coefficient(physics.decay_slot(field, c)) * before[c])
                           : before[c];
    after[c] = response == Response::vacuum
                   ? kept + push
                   : kept + coefficient(physics.gain_slot(field, c)) * push;
  }
  return after;
}

}  // namespace undula::fdtd

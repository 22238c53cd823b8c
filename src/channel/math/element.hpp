#pragma once

#include <algorithm>

#include "core/units.hpp"

namespace undula::channel {

inline double minimum(double a, double b) { return std::min(a, b); }

// TR 38.901, table 7.3-1: 8 dBi, 65 degrees wide both ways, and at most 30 dB down. The angles are
// in radians from the way that the element faces, and are numbers or symbolic ones.
template <class Real>
Real sector_decibels(Real pan, Real tilt) {
  constexpr double kWidth = 65 * kDegree;
  return -minimum((pan * pan + tilt * tilt) * (12 / (kWidth * kWidth)), 30) + 8;
}

}  // namespace undula::channel

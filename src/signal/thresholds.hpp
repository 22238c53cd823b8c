#pragma once

#include <undula/radar.hpp>

namespace undula::signal {

// The cells that CFAR compares one with, and the threshold that gives its false-alarm rate.
struct Stencil {
  // What is automatic is made to fit a map of this many rows and columns.
  Stencil(const Cfar& cfar, const Noise& noise, std::array<std::int64_t, 2> size);

  std::int64_t guard_width(int axis) const { return 2 * guard[axis] + 1; }
  std::int64_t width(int axis) const { return guard_width(axis) + 2 * training[axis]; }
  std::int64_t cells() const { return width(0) * width(1) - guard_width(0) * guard_width(1); }

  std::array<std::int64_t, 2> guard{}, training{};
  std::int64_t rank = 0;  // For the ordered statistic, from 1 for the least.
  double threshold = 0;   // Over the mean, or the cell of that rank.
  double typical = 1;     // Those, over the noise's mean.
};

}  // namespace undula::signal

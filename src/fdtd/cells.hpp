#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "core/integers.hpp"

namespace undula::fdtd {

using Index3 = std::array<int64_t, 3>;

// A box of cells, from `low` up to but without `high`.
struct Cells {
  Index3 low{}, high{};

  int64_t extent(int axis) const { return std::max<int64_t>(0, high[axis] - low[axis]); }
  int64_t count() const { return extent(0) * extent(1) * extent(2); }
  bool operator==(const Cells&) const = default;

  Cells grown(int64_t margin) const {
    return {{low[0] - margin, low[1] - margin, low[2] - margin},
            {high[0] + margin, high[1] + margin, high[2] + margin}};
  }

  Cells within(const Cells& other) const {
    Cells common;
    for (int a = 0; a < 3; ++a) {
      common.low[a] = std::max(low[a], other.low[a]);
      common.high[a] = std::min(high[a], other.high[a]);
    }
    return common;
  }

  // The same box with another range along one axis.
  Cells along(int axis, int64_t first, int64_t end) const {
    Cells other = *this;
    other.low[axis] = first;
    other.high[axis] = end;
    return other;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int64_t z = low[2]; z < high[2]; ++z) {
      for (int64_t y = low[1]; y < high[1]; ++y) {
        for (int64_t x = low[0]; x < high[0]; ++x) visit(Index3{x, y, z});
      }
    }
  }
};

}  // namespace undula::fdtd

#include "core/roots.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "core/integers.hpp"

namespace undula {

LongComplex unit_root(int64_t k, int64_t n) {
  k = (k % n + n) % n;
  // Whole quarter turns come off in integers, so that the angle left is small and accurate.
  const int64_t quarters = (4 * k + n / 2) / n;
  const long double angle = std::numbers::pi_v<long double> * (4 * k - quarters * n) / (2 * n);
  const long double c = std::cos(angle);
  const long double s = std::sin(angle);
  switch (quarters % 4) {
    case 0: return {c, -s};
    case 1: return {-s, -c};
    case 2: return {-c, s};
    default: return {s, c};
  }
}

UnitRoots::UnitRoots(int64_t n) : shift_(std::bit_width(static_cast<std::uint64_t>(n)) / 2) {
  const int64_t step = int64_t{1} << shift_;
  for (int64_t k = 0; k < step; ++k) fine_.push_back(unit_root(k, n));
  for (int64_t k = 0; k < n; k += step) coarse_.push_back(unit_root(k, n));
}

}  // namespace undula

#pragma once

#include <cmath>

#include "core/threefry.hpp"
#include "core/units.hpp"

namespace undula::channel {

enum class Purpose : std::uint32_t { gains, shuffles, heading, user, link, field, clusters };

inline std::array<std::uint32_t, 2> key_for(std::uint64_t seed, Purpose purpose) {
  return threefry<std::uint32_t>(
      {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)},
      {static_cast<std::uint32_t>(purpose), 0});
}

// The random numbers of one thing, which do not depend on those of any other.
class Draws {
 public:
  Draws(std::uint64_t seed, Purpose purpose, std::int64_t thing)
      : key_(key_for(seed, purpose)), thing_(static_cast<std::uint32_t>(thing)) {}

  // Between 0 and 1, and neither.
  double uniform() {
    const auto words = threefry<std::uint32_t>(key_, {thing_, count_++});
    return (words[0] + ((words[1] >> 12) + 0.5) * 0x1p-20) * 0x1p-32;
  }
  int below(int count) { return static_cast<int>(uniform() * count); }
  double angle() { return 2 * kPi * uniform(); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(angle());
  }

 private:
  std::array<std::uint32_t, 2> key_;
  std::uint32_t thing_, count_ = 0;
};

}  // namespace undula::channel

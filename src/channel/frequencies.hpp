#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <undula/precision.hpp>
#include <vector>

namespace undula::channel {

// Frequencies from `first` on that are start + k spacing, to the rounding of double precision.
struct EvenRun {
  std::int64_t first = 0, count = 0;
  long double start = 0, spacing = 0;
};

void check_frequencies(std::span<const double> frequencies);

// They cover the frequencies, with one run if all are evenly spaced.
std::vector<EvenRun> even_runs(std::span<const double> frequencies);

// Two numbers of this precision that add up to the value.
std::array<double, 2> split(long double value, Precision precision);
std::vector<double> split(std::span<const double> values, Precision precision,
                          long double less = 0);

}  // namespace undula::channel

#include "channel/frequencies.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace undula::channel {
namespace {

EvenRun line_through(std::span<const double> frequencies, std::int64_t first, std::int64_t count) {
  const long double start = frequencies[first];
  return {first, count, start,
          count > 1 ? (frequencies[first + count - 1] - start) / (count - 1) : 0};
}

bool fits(std::span<const double> frequencies, const EvenRun& run) {
  const auto own = frequencies.subspan(run.first, run.count);
  const double slack = 0x1p-51 * std::max(std::abs(own.front()), std::abs(own.back()));
  for (std::int64_t k = 0; k < run.count; ++k) {
    if (std::abs(run.start + k * run.spacing - own[k]) > slack) return false;
  }
  return true;
}

}  // namespace

void check_frequencies(std::span<const double> frequencies) {
  require(frequencies.size() < (1U << 24), "there are {} frequencies, and the limit is 2^24 - 1",
          frequencies.size());
  for (std::size_t k = 0; k < frequencies.size(); ++k)
    require(std::isfinite(frequencies[k]), "frequencies[{}] is {}", k, frequencies[k]);
}

std::vector<EvenRun> even_runs(std::span<const double> frequencies) {
  std::vector<EvenRun> runs;
  for (std::int64_t first = 0; first < std::ssize(frequencies); first += runs.back().count) {
    const std::int64_t left = std::ssize(frequencies) - first;
    std::int64_t count = 1;
    // Longer by steps that double and then halve, which keeps the search near linear.
    bool grows = true;
    for (std::int64_t step = first == 0 ? left : 1; step > 0 && count < left;
         step = grows ? 2 * step : step / 2) {
      const std::int64_t longer = std::min(left, count + step);
      const bool is_even = fits(frequencies, line_through(frequencies, first, longer));
      if (is_even) count = longer;
      grows = grows && is_even;
    }
    runs.push_back(line_through(frequencies, first, count));
  }
  return runs;
}

std::array<double, 2> split(long double value, Precision precision) {
  const double high =
      precision == Precision::float32 ? static_cast<float>(value) : static_cast<double>(value);
  return {high, static_cast<double>(value - high)};
}

std::vector<double> split(std::span<const double> values, Precision precision, long double less) {
  std::vector<double> parts;
  parts.reserve(2 * values.size());
  for (const double value : values) {
    for (const double part : split(value - less, precision)) parts.push_back(part);
  }
  return parts;
}

}  // namespace undula::channel

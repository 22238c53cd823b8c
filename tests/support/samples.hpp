#pragma once

#include <complex>
#include <random>
#include <vector>

namespace undula::test {

using Singles = std::vector<std::complex<float>>;
using Doubles = std::vector<std::complex<double>>;

inline Singles noise(int64_t count) {
  std::mt19937 random(count);
  std::normal_distribution<float> normal;
  Singles values(count);
  for (auto& value : values) value = {normal(random), normal(random)};
  return values;
}

// Relative, in the L2 norm.
template <class Found, class Expected>
double error_of(const Found& found, const Expected& expected) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += std::norm(std::complex<double>(found.at(i)) - std::complex<double>(expected[i]));
    norm += std::norm(expected[i]);
  }
  return std::sqrt(error / norm);
}

}  // namespace undula::test

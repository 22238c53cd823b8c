#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <undula/signal.hpp>

#include "core/error.hpp"
#include "core/units.hpp"

namespace undula::signal {
namespace {

using Shape = std::function<double(double)>;  // Of the place, from -1/2 to 1/2.

Shape cosine_sum(std::vector<double> weights) {
  return [weights = std::move(weights)](double x) {
    double sum = 0;
    for (size_t k = 0; k < weights.size(); ++k) sum += weights[k] * std::cos(2 * kPi * k * x);
    return sum;
  };
}

// Taylor (1955), with three nearly level sidelobes on each side.
Shape taylor(double decibels) {
  constexpr int kTerms = 4;
  const double a = std::acosh(std::sqrt(from_decibels(decibels))) / kPi;
  const auto zero = [&](int n) { return a * a + (n - 0.5) * (n - 0.5); };
  std::vector<double> weights{1};
  double peak = 1;
  for (int m = 1; m < kTerms; ++m) {
    double weight = m % 2 == 1 ? 1 : -1;
    for (int n = 1; n < kTerms; ++n) {
      weight *= 1 - m * m * zero(kTerms) / (kTerms * kTerms * zero(n));
      if (n != m) weight /= 1 - 1.0 * m * m / (n * n);
    }
    peak += weights.emplace_back(weight);
  }
  for (double& weight : weights) weight /= peak;
  return cosine_sum(weights);
}

Shape shape_named(const std::string& full) {
  static const std::map<std::string, std::vector<double>> kCosineSums{
      {"none", {1}},
      {"boxcar", {1}},
      {"hann", {0.5, 0.5}},
      {"hamming", {0.54, 0.46}},
      {"blackman", {0.42, 0.5, 0.08}},
      {"blackmanharris", {0.35875, 0.48829, 0.14128, 0.01168}},
      {"nuttall", {0.3635819, 0.4891775, 0.1365995, 0.0106411}},
      {"flattop", {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}}};
  if (kCosineSums.contains(full)) return cosine_sum(kCosineSums.at(full));
  const std::string name = full.substr(0, full.find(':'));
  const auto parameter = [&](double usual, double most) {
    const double value = name == full ? usual : parse_quantity(full.substr(name.size() + 1), "");
    require(0 <= value && value <= most,
            "the window {0} needs a number from 0 to {1}, as in {0}:{2}", name, most, most / 4);
    return value;
  };
  if (name == "taylor") return taylor(parameter(30, 120));
  if (name == "kaiser") {
    return [beta = parameter(-1, 40)](double x) {
      return std::cyl_bessel_i(0, beta * std::sqrt(std::max(0.0, 1 - 4 * x * x))) /
             std::cyl_bessel_i(0, beta);
    };
  }
  require(name == "tukey",
          "there is no window \"{}\"; use none, hann, hamming, blackman, blackmanharris, nuttall, "
          "flattop, kaiser:BETA, tukey or taylor",
          full);
  return [share = parameter(0.5, 1)](double x) {
    const double inside = 1 - 2 * std::abs(x);
    return inside >= share ? 1 : 0.5 - 0.5 * std::cos(kPi * inside / share);
  };
}

}  // namespace

std::vector<double> Window::sampled(std::int64_t count, bool is_periodic) const {
  if (!values.empty()) {
    require(std::ssize(values) == count, "the window has {} values for {} points", values.size(),
            count);
    require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
            "the window's values must be finite");
    require(std::ranges::count(values, 0.0) < count, "the window is all zeros");
    return values;
  }
  const Shape shape = shape_named(name);
  std::vector<double> samples(count, 1);
  const auto period = static_cast<double>(is_periodic ? count : count - 1);
  // Taylor's window is sampled at the middles of its cells.
  const double cells = period + (name.starts_with("taylor") ? 1 : 0);
  for (std::int64_t i = 0; i < count && count > 1; ++i)
    samples[i] = shape((i - period / 2) / cells);
  return samples;
}

}  // namespace undula::signal

#include "support/scenes.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/units.hpp"

namespace undula::test {

fdtd::Scene empty_scene(const fdtd::Point& size, double cell, fdtd::Wall wall) {
  fdtd::Scene scene;
  scene.mesh.domain.high = size;
  scene.mesh.cell = thrice(cell);
  for (auto& ends : scene.boundaries.walls) ends = {wall, wall};
  return scene;
}

fdtd::Scene centred_scene(const fdtd::Point& half, double cell) {
  fdtd::Scene scene = empty_scene(half, cell);
  scene.mesh.domain.low = {-half[0], -half[1], -half[2]};
  return scene;
}

double noted(const std::string& what, double figure) {
  fmt::print("{}: {:.5g}\n", what, figure);
  return figure;
}

std::vector<double> evenly(double first, double last, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = std::lerp(first, last, i / (count - 1.0));
  return values;
}

Results results_of(const fdtd::Scene& scene, const Device& device, const fdtd::Options& options) {
  Results results;
  fdtd::run(scene, results, device, options);
  return results;
}

double largest_error(const std::vector<Complex>& found, const std::vector<Complex>& expected) {
  ensure(found.size() == expected.size(), "results have one size");
  double error = 0;
  double largest = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    const double own = std::abs(found[i] - expected[i]);
    error = std::isnan(own) ? INFINITY : std::max(error, own);
    largest = std::max(largest, std::abs(expected[i]));
  }
  ensure(largest > 0, "what is expected is not all zero");
  return error / largest;
}

double resonance(const Results& results, const std::string& probe, const std::string& component,
                 double guess) {
  const auto trace = results["probes/" + probe + "/" + component].complex();
  const auto times = results["probes/" + probe + "/time"].real();
  const auto strength = [&](double frequency) {
    Complex sum = 0;
    for (size_t n = 0; n < trace.size(); ++n)
      sum += trace[n] * std::polar(std::pow(std::sin(kPi * times[n] / times.back()), 4),
                                   -2 * kPi * frequency * times[n]);
    return std::abs(sum);
  };
  for (int round = 0; round < 6; ++round) {
    const double reach = 0.05 * std::pow(0.1, round) * guess;
    guess = std::ranges::max(evenly(guess - reach, guess + reach, 41), {}, strength);
  }
  return guess;
}

std::vector<std::array<Complex, 2>> mie_coefficients(double size, double index) {
  std::vector<std::array<Complex, 2>> all;
  for (unsigned n = 1; n < 20; ++n) {
    const auto psi = [](unsigned order, double x) { return x * std::sph_bessel(order, x); };
    const auto xi = [&](unsigned order, double x) {
      return Complex(psi(order, x), x * std::sph_neumann(order, x));
    };
    const auto slope = [n](const auto& f, double x) { return f(n - 1, x) - n / x * f(n, x); };
    if (index == 0) {
      all.push_back({slope(psi, size) / slope(xi, size), psi(n, size) / xi(n, size)});
      continue;
    }
    const double inside = slope(psi, index * size) / psi(n, index * size);
    const auto ratio = [&](double d) {
      return (d * psi(n, size) - slope(psi, size)) / (d * xi(n, size) - slope(xi, size));
    };
    all.push_back({ratio(inside / index), ratio(inside * index)});
  }
  return all;
}

}  // namespace undula::test

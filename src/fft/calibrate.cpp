#include "fft/calibrate.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "fft/planner.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {
namespace {

class Draws {
 public:
  explicit Draws(int seed) : random_(seed) {}

  int64_t power_of_two(double low, double high) {
    return std::llround(std::exp2(std::round(std::log2(size(low, high)))));
  }

  int64_t smooth(double low, double high) {
    const auto least = std::llround(size(low, high));
    const auto lengths = smooth_numbers(least, 2 * least, std::array{2, 3, 5, 7});
    // Even ones are what people use most.
    return *std::find_if(lengths.begin(), lengths.end(),
                         [least](int64_t n) { return least < 16 || n % 4 == 0; });
  }

  int64_t prime(double low, double high) {
    int64_t n = std::llround(size(low, high));
    while (!is_prime(n)) ++n;
    return n;
  }

  int64_t common(double low, double high) {
    return chance(0.6) ? power_of_two(low, high) : smooth(low, high);
  }
  bool chance(double probability) { return uniform() < probability; }
  double size(double low, double high) { return low * std::pow(high / low, uniform()); }

 private:
  double uniform() { return static_cast<double>(random_()) / 0x1p32; }
  std::mt19937 random_;
};

std::vector<int64_t> draw_lengths(int number, double largest, Draws& draws) {
  const double side = std::sqrt(largest);
  const double edge = std::cbrt(largest);
  switch (number % 8) {
    case 0: return {draws.power_of_two(8, 20000)};
    case 1: return {draws.power_of_two(20000, largest)};
    case 2: return {draws.smooth(10, 16000)};
    case 3: return {draws.smooth(10000, largest / 4)};
    case 4: return {draws.prime(17, 9000)};
    case 5: return {draws.prime(2000, largest / 32)};
    case 6: return {draws.common(24, side), draws.common(24, side)};
    default: return {draws.common(12, edge), draws.common(12, edge), draws.common(12, edge)};
  }
}

}  // namespace

Problem training_problem(int number, const DeviceInfo& device) {
  Draws draws(number);
  const bool is_double = device.has_float64 && draws.chance(0.25);
  const Precision precision = is_double ? Precision::float64 : Precision::float32;
  const auto most_bytes = static_cast<double>(
      device.is_gpu ? std::min<int64_t>(256 << 20, device.memory_bytes / 16) : 32 << 20);
  const double most_points = most_bytes / complex_bytes(precision);
  const bool is_single = draws.chance(0.15);
  std::vector<Dimension> dimensions(1);
  int64_t length = 1;
  for (const int64_t n : draw_lengths(number, most_points / (is_single ? 8 : 2), draws)) {
    dimensions.push_back({n, true});
    length *= n;
  }
  const double points = device.is_gpu ? most_points : draws.size(4096, most_points / 4);
  dimensions.front().size = is_single ? 1 : std::max<int64_t>(1, std::llround(points) / length);
  Problem problem = normalized(dense_problem(precision, dimensions));
  if (device.backend == Backend::cpu && draws.chance(0.3))
    problem.threads = runtime::default_threads();
  return problem;
}

Calibration calibrate(const Target& target, double seconds, const Progress& progress) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  Calibration result{target.model()};
  std::vector<tune::Sample> samples;
  do {
    const Problem problem = training_problem(result.problems, target.device().info());
    const auto rivals = measure(problem, target, {2, 4, 9});
    for (const Timed& rival : rivals) {
      samples.push_back({result.problems, rival.seconds,
                         [&target, solution = rival.solution](std::span<const double> weights) {
                           return predict(*solution, target, weights);
                         }});
    }
    ++result.problems;
    progress(rivals);
  } while (std::chrono::steady_clock::now() < deadline);
  result.plans = static_cast<int>(samples.size());
  result.regret_before = tune::regret(result.model.weights, samples);
  result.model.weights = tune::fit(result.model.weights, samples);
  result.regret_after = tune::regret(result.model.weights, samples);
  return result;
}

}  // namespace undula::fft

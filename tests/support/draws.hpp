#pragma once

#include <cmath>
#include <numeric>
#include <random>
#include <undula/transform.hpp>

#include "core/integers.hpp"

namespace undula::test {

// Seeded choices of lengths and layouts.
class Draws {
 public:
  explicit Draws(unsigned seed) : random_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  // Evenly in the logarithm.
  int64_t between(double low, double high) {
    return std::llround(low * std::pow(high / low, static_cast<double>(below(10000)) / 10000));
  }
  // Powers of two, smooth lengths, primes and arbitrary ones in equal shares.
  int64_t length(double low, double high) {
    int64_t n = between(low, high);
    switch (below(4)) {
      case 0: return int64_t{1} << std::ilogb(static_cast<double>(n));
      case 1: return smooth_numbers(n, 2 * n, std::array{2, 3, 5, 7, 11, 13}).front();
      case 2:
        while (!is_prime(n)) ++n;
        return n;
      default: return n;
    }
  }
  fft::Transform dressed(std::vector<int64_t> shape, std::vector<int> axes) {
    return {std::move(shape),
            std::move(axes),
            static_cast<Precision>(below(2)),
            static_cast<fft::Direction>(below(2)),
            static_cast<fft::Norm>(below(4)),
            below(2) == 0};
  }
  // The axes in any order, with gaps, some of them reversed.
  std::vector<int64_t> strides(const std::vector<int64_t>& shape) {
    std::vector<size_t> order(shape.size());
    std::ranges::iota(order, 0);
    for (size_t i = order.size(); i > 1; --i)
      std::swap(order[i - 1], order[below(static_cast<int64_t>(i))]);
    std::vector<int64_t> result(shape.size());
    int64_t stride = below(4) == 0 ? 2 : 1;
    for (const size_t d : order) {
      result[d] = below(4) == 0 ? -stride : stride;
      stride = stride * shape[d] + below(3);
    }
    return result;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace undula::test

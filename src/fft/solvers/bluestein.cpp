#include <algorithm>
#include <bit>
#include <set>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

// The shortest lengths of several degrees of roundness. Factors of two fill warps and vectors.
std::set<int64_t> padded_lengths(int64_t least) {
  const auto power_of_two = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(least)));
  const auto smooth = smooth_numbers(least, power_of_two, std::array{2, 3, 5, 7});
  std::set<int64_t> lengths{power_of_two};
  for (const int64_t largest_odd_part : {5, 15, 63}) {
    lengths.insert(*std::find_if(smooth.begin(), smooth.end(), [&](int64_t length) {
      return length >> std::countr_zero(static_cast<uint64_t>(length)) <= largest_odd_part;
    }));
  }
  return lengths;
}

}  // namespace

// Since j k = (j^2 + k^2 - (k - j)^2) / 2, any DFT is a convolution (Bluestein, 1970):
//   X[k] = c[k] sum over j of (x[j] c[j]) conj c[k - j],  with c[j] = exp(-pi i j^2 / n).
// The chirp is even, so its two ends may share a place and 2 n - 2 points are enough.
std::vector<Recipe> bluestein(const Problem& problem, const Target& target) {
  const auto axes = problem.axes();
  const int64_t n = problem.length();
  if (axes.size() != 1 || !problem.is_complex() || problem.filter || problem.tangle ||
      problem.in.permutation || problem.out.permutation ||
      largest_prime_factor(n) <= target.traits().largest_cheap_radix) {
    return {};
  }
  const Index position = Index::along(axes.front(), problem.rank());
  std::vector<Recipe> recipes;
  for (const int64_t padded : padded_lengths(2 * n - 2)) {
    Problem convolution = problem;
    convolution.backward = false;
    convolution.dimensions[axes.front()].size = padded;
    for (Port* port : {&convolution.in, &convolution.out}) {
      port->bounds.push_back({position, n});
      port->factors.lookups.push_back({{TableKind::chirp, n, n, problem.backward}, position});
    }
    const Table spectrum{TableKind::chirp_spectrum, n, padded, problem.backward};
    convolution.filter = {{.address = position, .factors = {.lookups = {{spectrum, position}}}}};
    recipes.push_back({"Bluestein", {padded}, {{convolution}}});
  }
  return recipes;
}

}  // namespace undula::fft

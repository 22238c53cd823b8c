#include <utility>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {

// A DFT of prime length n is a cyclic convolution of length n - 1 (Rader, 1968):
//   X[g^-k] = x[0] + sum over j of x[g^j] w^(g^(j - k))
std::vector<Recipe> rader(const Problem& problem, const Target& target) {
  const auto axes = problem.axes();
  const int64_t n = problem.length();
  if (axes.size() != 1 || problem.filter || problem.in.permutation || problem.out.permutation ||
      n <= 13 || !is_prime(n) || largest_prime_factor(n - 1) > target.traits().largest_radix) {
    return {};
  }
  const size_t axis = axes.front();
  const Index position = Index::along(axis, problem.rank());
  Problem convolution = problem;
  convolution.backward = false;
  convolution.dimensions[axis].size = n - 1;
  convolution.for_each_index(
      [&](Index& index, Domain) { index.mapped = std::exchange(index.steps[axis], 0); });
  // Without a permutation, the ports now stand still at position 0.
  const Bypass bypass{convolution.in, convolution.out, position};
  convolution.in.permutation = {n, false, position};
  convolution.out.permutation = {n, true, position};
  const Table spectrum{TableKind::rader_spectrum, n, n - 1, problem.backward};
  convolution.filter = {{.lookups = {{spectrum, position}}}, bypass};
  return {{"Rader", {}, {{convolution}}}};
}

}  // namespace undula::fft

#include "fft/solvers/solvers.hpp"

namespace undula::fft {

// A DFT of prime length n is a cyclic convolution of length n - 1 (Rader, 1968):
//   X[g^-k] = x[0] + sum over j of x[g^j] w^(g^(j - k))
std::vector<Recipe> rader(const Problem& problem, const Target& target) {
  const auto axes = problem.axes();
  const int64_t n = problem.length();
  if (axes.size() != 1 || !problem.is_complex() || problem.filter || problem.tangle ||
      problem.in.is_mapped() || problem.out.is_mapped() ||
      n <= target.traits().largest_cheap_radix || !is_prime(n) ||
      largest_prime_factor(n - 1) > target.traits().largest_radix) {
    return {};
  }
  const size_t axis = axes.front();
  const Index position = Index::along(axis, problem.rank());
  Problem convolution = problem;
  convolution.backward = false;
  convolution.dimensions[axis].size = n - 1;
  convolution.in = redirected(problem.in, axis);
  convolution.out = redirected(problem.out, axis);
  // Without a permutation, the ports now stand still at position 0.
  const Bypass bypass{convolution.in, convolution.out, position};
  convolution.in.factors.real_at.clear();  // For an odd length, that is only at position 0.
  convolution.in.permutation = {n, false, position};
  convolution.out.permutation = {n, true, position};
  const Table spectrum{TableKind::rader_spectrum, n, n - 1, problem.backward};
  convolution.filter = {{.address = position, .factors = {.lookups = {{spectrum, position}}}},
                        bypass};
  return {{"Rader", {}, {{convolution}}}};
}

}  // namespace undula::fft

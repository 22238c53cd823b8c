#include <algorithm>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {

// A transform of several axes is a transform of some of them, then of the others. Each pass works
// at the strides that it finds, so nothing is transposed.
std::vector<Recipe> row_column(const Problem& problem, const Target& target) {
  auto axes = problem.axes();
  if (axes.size() < 2 || problem.tangle) return {};
  // In a core's cache the order costs nothing, so it is the caller's. Rounding is then the same for
  // a row-major array and a column-major one.
  if (problem.bytes() <= target.traits().cache_bytes / 16) {
    std::stable_sort(axes.begin(), axes.end(), [&](size_t a, size_t b) {
      return problem.dimensions[a].number < problem.dimensions[b].number;
    });
  }
  // Past a few axes, every cut would be tried in every order for no gain.
  constexpr int64_t kMostCuts = 3;
  std::vector<Recipe> recipes;
  // A real axis goes first, or on the way back last, and so halves the work of the others.
  std::stable_partition(axes.begin(), axes.end(),
                        [&](size_t axis) { return !problem.dimensions[axis].is_half_spectrum(); });
  const Kind last = problem.dimensions[axes.back()].kind;
  // The contiguous axes go where they read the input, or where they meet the filter.
  const bool slow_first =
      last == Kind::complex_to_real || (problem.filter && last != Kind::real_to_complex);
  for (int64_t cut = 1; cut < std::ssize(axes); ++cut) {
    if (std::ssize(axes) > kMostCuts + 1 && cut != std::ssize(axes) / 2) continue;
    const auto first = slow_first ? std::vector(axes.begin(), axes.begin() + cut)
                                  : std::vector(axes.begin() + cut, axes.end());
    in_two_passes(problem, first, std::nullopt, target.traits(), {"row-column", {cut}}, recipes);
  }
  return recipes;
}

}  // namespace undula::fft

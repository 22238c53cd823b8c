#include <algorithm>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {

// A transform of several axes is a transform of some of them, then of the others. Each pass works
// at the strides that it finds, so nothing is transposed.
std::vector<Recipe> row_column(const Problem& problem, const Target& target) {
  auto axes = problem.axes();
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
  for (const size_t axis : axes) {
    if (!problem.dimensions[axis].is_half_spectrum() || axes.size() == 1) continue;
    const bool is_last = problem.dimensions[axis].kind == Kind::complex_to_real;
    auto first = axes;
    std::erase_if(first, [&](size_t other) { return (other == axis) == is_last; });
    in_two_passes(problem, first, std::nullopt, target.traits(), {"row-column", {0}}, recipes);
    return recipes;
  }
  for (int64_t cut = 1; cut < std::ssize(axes); ++cut) {
    if (std::ssize(axes) > kMostCuts + 1 && cut != std::ssize(axes) / 2) continue;
    // The contiguous axes go where they read the input, or where they meet the filter.
    const auto first = problem.filter ? std::vector(axes.begin(), axes.begin() + cut)
                                      : std::vector(axes.begin() + cut, axes.end());
    in_two_passes(problem, first, std::nullopt, target.traits(), {"row-column", {cut}}, recipes);
  }
  return recipes;
}

}  // namespace undula::fft

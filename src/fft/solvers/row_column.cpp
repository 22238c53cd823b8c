#include "fft/solvers/solvers.hpp"

namespace undula::fft {

// A transform of several axes is a transform of some of them, then of the others. Each pass works
// at the strides that it finds, so nothing is transposed.
std::vector<Recipe> row_column(const Problem& problem, const Target& target) {
  const auto axes = problem.axes();
  // Past a few axes, every cut would be tried in every order for no gain.
  constexpr int64_t kMostCuts = 3;
  std::vector<Recipe> recipes;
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

#include <algorithm>
#include <cmath>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {

std::set<int64_t> promising_factors(int64_t n, int64_t before, int64_t after, int64_t comfortable) {
  auto all = divisors(n);
  std::erase_if(all, [n](int64_t factor) { return factor == 1 || factor == n; });
  std::set<int64_t> chosen;
  const double total = std::log(static_cast<double>(n * before * after));
  const auto take_nearest = [&](double share, std::ptrdiff_t count) {
    const auto distance = [&](int64_t factor) {
      return std::abs(std::log(static_cast<double>(factor * before)) - share * total + 1e-6);
    };
    const auto last = all.begin() + std::min(count, std::ssize(all));
    std::partial_sort(all.begin(), last, all.end(),
                      [&](int64_t a, int64_t b) { return distance(a) < distance(b); });
    chosen.insert(all.begin(), last);
  };
  const bool alone = before * after == 1;
  take_nearest(0.5, alone ? 4 : 3);
  // Three passes: the longer side will be split again.
  if (n * before * after > comfortable * comfortable) take_nearest(2.0 / 3, alone ? 2 : 1);
  return chosen;
}

// That is so for plenty of short transforms with small factors. On a CPU they may be as long as its
// cache allows, if they lie side by side on the way in or out.
bool is_best_done_whole(const Problem& problem, const Traits& traits) {
  const int64_t length = problem.length();
  const int64_t lanes = traits.line_bytes / real_bytes(problem.precision);
  if (problem.axes().size() != 1 || !problem.is_complex() ||
      largest_prime_factor(length) > traits.largest_cheap_radix)
    return false;
  const bool is_part =
      !problem.in.factors.twiddles.empty() || !problem.out.factors.twiddles.empty();
  const Dimension& fastest = problem.dimensions.back();
  if (!fastest.transformed && fastest.size >= (is_part ? 1 : lanes) &&
      8 * length * traits.line_bytes <= traits.cache_bytes && length <= 2048)
    return true;
  return length * complex_bytes(problem.precision) <=
             traits.comfortable_bytes / (is_part ? 1 : 2) &&
         problem.points() >= 16 * length;
}

// With n = n1 n2 (Cooley and Tukey, 1965; Bailey, 1990):
//   X[k1 + n1 k2] = sum over i2 of w_n2^(i2 k2) w_n^(i2 k1) sum over i1 of w_n1^(i1 k1) x[n2 i1 +
//   i2]
// Slower axes share the first pass and faster axes the second, unless a real axis must be first.
std::vector<Recipe> four_step(const Problem& problem, const Target& target) {
  const Traits& traits = target.traits();
  auto axes = problem.axes();
  if (axes.empty() || axes.size() > (traits.has_passes_of_any_rank && !problem.tangle ? 3 : 1) ||
      problem.tangles_on_store())
    return {};
  const auto is_complex = [&](size_t axis) {
    return problem.dimensions[axis].kind == Kind::complex;
  };
  const Dimension& fastest = problem.dimensions[axes.back()];
  if (!std::all_of(axes.begin(), axes.end() - (fastest.is_half_spectrum() ? 1 : 0), is_complex))
    return {};
  const bool fast_first = fastest.kind == Kind::real_to_complex;
  if (fast_first) std::reverse(axes.begin(), axes.end());
  const int64_t comfortable = traits.comfortable_bytes / complex_bytes(problem.precision);
  const int64_t length = problem.length();
  if (is_best_done_whole(problem, traits)) return {};
  std::vector<Recipe> recipes;
  std::vector<size_t> first;
  // The pass with the slowest axis also needs neighbours, to make its runs in memory long.
  const int64_t lanes = axes.size() == 1 ? 1 : traits.line_bytes / complex_bytes(problem.precision);
  int64_t before = fast_first ? 1 : lanes;
  int64_t after = length / fastest.size * fastest.spectrum_size() * (fast_first ? lanes : 1);
  for (const size_t axis : axes) {
    const int64_t n = problem.dimensions[axis].spectrum_size();
    after /= n;
    // Splitting one of several axes pays only where it can even the passes out.
    const bool straddles_middle = before < 2 * n * after && 2 * before * n > after;
    if (is_complex(axis) && straddles_middle &&
        (axes.size() == 1 || std::max(before * n, n * after) > comfortable)) {
      auto split_first = first;
      for (size_t& moved : split_first) moved += moved > axis ? 1 : 0;
      split_first.push_back(axis);
      auto factors = promising_factors(n, before, after, comfortable);
      // A CPU does the first pass in its registers if that is one butterfly of whole vectors.
      const int64_t vector = traits.line_bytes / real_bytes(problem.precision);
      if (n % vector == 0 && n > vector &&
          8 * n * complex_bytes(problem.precision) <= traits.cache_bytes)
        factors.insert(vector);
      for (const int64_t n1 : factors) {
        const size_t rank = problem.rank() + 1;
        const Twiddle twiddle{n, Index::along(axis, rank), Index::along(axis + 1, rank),
                              problem.backward};
        in_two_passes(split_axis(problem, axis, n1), split_first, twiddle, traits,
                      {"four-step", {static_cast<int64_t>(axis), n1}}, recipes);
      }
    }
    first.push_back(axis);
    before *= n;
  }
  return recipes;
}

}  // namespace undula::fft

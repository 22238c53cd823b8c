#include <algorithm>
#include <numeric>
#include <utility>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

struct Intermediate {
  Storage storage;
  Port port;
  int64_t bytes = 0;
};

// In the order of the output, so that the last pass reads as it writes.
Intermediate scratch_for(const Problem& problem, const Traits& traits) {
  std::vector<size_t> order(problem.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return problem.out.pitch(a) < problem.out.pitch(b); });
  const int64_t line = traits.line_bytes / real_bytes(problem.precision);
  const bool planar = traits.likes_planar_scratch;
  Port port{{std::vector<int64_t>(problem.rank())}};
  int64_t step = planar ? 1 : 2;
  for (const size_t d : order) {
    port.address.steps[d] = step;
    step *= problem.dimensions[d].size;
    if (d != order.front() || step < (planar ? line / 2 : 8 * line)) continue;
    step = round_up(step, line);
    if (!planar) continue;
    // A row's imaginary parts follow its real parts. Rows that are an odd number of lines apart
    // spread over all sets of a cache.
    port.imaginary = step;
    step = 2 * step + (step > line ? line : 0);
  }
  if (planar && port.imaginary == 1) port.imaginary = std::exchange(step, 2 * step);
  return {Storage::scratch, port, step * real_bytes(problem.precision)};
}

std::vector<Step> steps_through(const Intermediate& middle, const Problem& problem,
                                const std::vector<size_t>& first,
                                const std::optional<Twiddle>& twiddle) {
  Problem outer = problem;
  Problem inner = problem;
  for (size_t d = 0; d < problem.rank(); ++d) {
    const bool is_first = std::find(first.begin(), first.end(), d) != first.end();
    (is_first ? inner : outer).dimensions[d].transformed = false;
  }
  const bool via_output = middle.storage == Storage::output;
  outer.filter.reset();
  outer.out = middle.port;
  outer.in_place = problem.in_place && via_output;
  if (twiddle) outer.out.factors.twiddles.push_back(*twiddle);
  // The scale costs nothing where there is a twiddle to carry it.
  if (twiddle && !problem.filter) std::swap(outer.out.factors.scale, inner.out.factors.scale);
  inner.in = middle.port;
  inner.in_place = via_output;
  std::vector<Step> steps{{normalized(outer), Storage::input, middle.storage}};
  if (!problem.filter) {
    steps.push_back({normalized(inner), middle.storage, Storage::output});
    return steps;
  }
  inner.out = middle.port;
  inner.in_place = true;
  steps.push_back({normalized(inner), middle.storage, middle.storage});
  outer.in = std::exchange(outer.out, problem.out);
  for (Twiddle& undone : outer.in.factors.twiddles) undone.backward = true;
  outer.backward = true;
  outer.in_place = via_output;
  steps.push_back({normalized(outer), middle.storage, Storage::output});
  return steps;
}

}  // namespace

void in_two_passes(const Problem& problem, const std::vector<size_t>& first,
                   const std::optional<Twiddle>& twiddle, const Traits& traits,
                   const Recipe& recipe, std::vector<Recipe>& recipes) {
  const auto offer = [&](const Intermediate& middle) {
    Recipe& added = recipes.emplace_back(recipe);
    added.parameters.push_back(middle.storage == Storage::scratch ? 1 : 0);
    added.steps = steps_through(middle, problem, first, twiddle);
    added.scratch_bytes = middle.bytes;
  };
  // In place, a pass may only write where it has read.
  const bool output_serves = problem.out.holds_everything() &&
                             (!problem.in_place || problem.in.address == problem.out.address);
  if (output_serves) offer({Storage::output, {problem.out.address, problem.out.imaginary}});
  const bool fits_cache = traits.likes_planar_scratch && problem.bytes() <= traits.cache_bytes;
  if (!output_serves || fits_cache) offer(scratch_for(problem, traits));
}

}  // namespace undula::fft

#include <algorithm>
#include <numeric>
#include <utility>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

bool contains(const std::vector<size_t>& list, size_t d) {
  return std::find(list.begin(), list.end(), d) != list.end();
}

Port undone(Port port) {
  for (Twiddle& twiddle : port.factors.twiddles) twiddle.backward = true;
  return port;
}

std::vector<Step> steps_through(const Intermediate& middle, const Problem& problem,
                                const std::vector<size_t>& first,
                                const std::optional<Twiddle>& twiddle) {
  Problem outer = problem;
  Problem inner = problem;
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (!problem.dimensions[d].transformed) continue;
    (contains(first, d) ? inner : outer).dimensions[d] = {problem.dimensions[d].spectrum_size()};
  }
  const bool via_output = middle.storage == Storage::output;
  outer.filter.reset();
  outer.out = middle.port;
  outer.in_place = problem.in_place && via_output;
  inner.tangle.reset();
  inner.in = middle.port;
  // Twiddles are cheap along the lines of a butterfly, and untangling leaves only pairs.
  const bool outer_turns = outer.is_complex();
  if (twiddle) {
    Factors& factors = outer_turns ? outer.out.factors : inner.in.factors;
    factors.twiddles.push_back(*twiddle);
    // The scale costs nothing where there is a twiddle to carry it.
    if (!problem.filter) std::swap(factors.scale, inner.out.factors.scale);
  }
  inner.in_place = via_output;
  std::vector<Step> steps{{normalized(outer), Storage::input, middle.storage}};
  if (!problem.filter) {
    steps.push_back({normalized(inner), middle.storage, Storage::output});
    return steps;
  }
  inner.out = undone(inner.in);
  inner.in_place = true;
  steps.push_back({normalized(inner), middle.storage, middle.storage});
  Problem back = retraced(outer);
  back.in = undone(outer.out);
  back.out = problem.out;
  back.in_place = via_output;
  steps.push_back({normalized(back), middle.storage, Storage::output});
  return steps;
}

// In place, a pass may write only to the rows that it has read.
bool stays_in_its_rows(const Problem& problem, const std::vector<size_t>& first) {
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (!contains(first, d) && problem.in.address.steps[d] != problem.out.address.steps[d])
      return false;
  }
  return !problem.in.is_mapped() && !problem.tangle;
}

}  // namespace

Intermediate scratch_for(const Problem& problem, const Traits& traits, Form form) {
  std::vector<size_t> order(problem.rank());
  std::ranges::iota(order, 0);
  std::erase_if(order, [&](size_t d) { return problem.dimensions[d].counts_chunks; });
  // Rows of half a spectrum fill no whole lines. Left as the input has them, they run on.
  const bool like_input = traits.has_passes_of_any_rank && problem.axes().size() > 1 &&
                          !problem.in.is_mapped() &&
                          problem.dimensions.back().kind == Kind::complex_to_real;
  const Port& model = like_input ? problem.in : problem.out;
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return model.pitch(a) < model.pitch(b); });
  const int64_t line = traits.line_bytes / real_bytes(problem.precision);
  const bool planar = traits.likes_planar_scratch && form == Form::complex;
  const bool interleaved = !planar && form == Form::complex;
  Port port{{.steps = SmallVector(problem.rank()), .part = interleaved ? 1 : 0}, form};
  int64_t step = interleaved ? 2 : 1;
  for (const size_t d : order) {
    port.address.steps[d] = step;
    step *= problem.dimensions[d].spectrum_size();
    if (d != order.front() || like_input || step < (planar ? line / 2 : 8 * line)) continue;
    step = round_up(step, line);
    if (!planar) continue;
    // A row's imaginary parts follow its real parts. Rows that are an odd number of lines apart
    // spread over all sets of a cache.
    port.address.part = step;
    step = 2 * step + (step > line ? line : 0);
  }
  if (planar && port.address.part == 0) port.address.part = std::exchange(step, 2 * step);
  return {Storage::scratch, port, step * real_bytes(problem.precision)};
}

Problem retraced(Problem problem) {
  problem.backward = true;
  for (Dimension& dimension : problem.dimensions) {
    if (dimension.is_half_spectrum()) dimension.kind = Kind::complex_to_real;
  }
  return problem;
}

void in_two_passes(const Problem& problem, const std::vector<size_t>& first,
                   const std::optional<Twiddle>& twiddle, const Traits& traits,
                   const Recipe& recipe, std::vector<Recipe>& recipes) {
  const auto offer = [&](const Intermediate& middle) {
    Recipe& added = recipes.emplace_back(recipe);
    added.parameters.push_back(middle.storage == Storage::scratch ? 1 : 0);
    added.steps = steps_through(middle, problem, first, twiddle);
    added.scratch_bytes = middle.bytes;
  };
  const Form form =
      problem.dimensions[first.front()].kind >= Kind::dct1 ? Form::real : Form::complex;
  const bool output_serves = problem.out.holds_everything() &&
                             (problem.out.form == Form::real) == (form == Form::real) &&
                             (!problem.in_place || stays_in_its_rows(problem, first));
  if (output_serves) {
    Port port = problem.out.bare();
    port.form = form;
    offer({Storage::output, port});
  }
  const bool fits_cache = traits.likes_planar_scratch && problem.bytes() <= traits.cache_bytes;
  if (!output_serves || fits_cache) offer(scratch_for(problem, traits, form));
}

}  // namespace undula::fft

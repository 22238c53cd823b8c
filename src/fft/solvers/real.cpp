// Transforms from real numbers to half a spectrum, and back.
#include <utility>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

std::optional<size_t> real_axis(const Problem& problem) {
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (problem.dimensions[d].is_half_spectrum()) return d;
  }
  return std::nullopt;
}

// The pass that only untangles, for where the axis is not whole in one tile. It sees m + 1 points
// of a spectrum that has m, since point m is point 0 again.
Step untangling_after(const Port& middle, Problem problem, size_t axis, const Lookup& weight) {
  const int64_t m = problem.dimensions[axis].size;
  const auto wrapped = [&](int64_t first, int64_t step) {
    Port port = redirected(middle, axis);
    port.fold = {Index::along(axis, problem.rank(), step, first),
                 Index::along(axis, problem.rank(), -step * m, (m - first) * m)};
    return port;
  };
  problem.dimensions[axis] = {m + 1, false};
  problem.in = wrapped(0, 1);
  problem.tangle = {true, wrapped(m, -1), weight};
  return {normalized(problem), Storage::scratch, Storage::output};
}

}  // namespace

// Any real transform is a complex one with half of its output left out, or the real part of one
// whose input has only positive frequencies, each counted twice. This takes twice the arithmetic,
// but no more memory traffic.
std::vector<Recipe> real_as_complex(const Problem& problem, const Target& target) {
  const auto axis = real_axis(problem);
  if (!axis) return {};
  Problem complex = problem;
  const int64_t n = problem.dimensions[*axis].size;
  const bool to_real =
      std::exchange(complex.dimensions[*axis].kind, Kind::complex) == Kind::complex_to_real;
  Port& half = problem.filter ? complex.filter->taps : to_real ? complex.in : complex.out;
  hold_half_spectrum(half, *axis, n, problem.filter || to_real);
  if (to_real) {
    // Over several axes, the parts to be ignored are not single numbers; dropping the imaginary
    // part of the output would cancel them only to within rounding.
    if (problem.axes().size() > 1) return {};
    ignore_imaginary_ends(half, *axis, n);
  }
  // A CPU is short of arithmetic, and can untangle plain rows however few there are.
  const Port& given = to_real ? problem.in : problem.out;
  const bool is_plain = given.is_plain() && given.pitch(*axis) == 2;
  const bool has_better_ways =
      !problem.filter && (problem.axes().size() > 1 ||
                          (n % 2 == 0 && !target.traits().has_real_butterfly(n) && is_plain));
  return {{.solver = "as complex",
           .steps = {{normalized(complex)}},
           .is_last_resort = has_better_ways && target.traits().cache_bytes > 0}};
}

// Of four-step's rows k1, only those up to n1 / 2 are needed, and a real transform of length n1
// gives them. Where k1 + n1 k2 is past n / 2, it stands for its mirror image in the rows left out.
std::vector<Recipe> real_four_step(const Problem& problem, const Target& target) {
  const auto axis = real_axis(problem);
  const Traits& traits = target.traits();
  const int64_t n = problem.length();
  if (!axis || problem.axes().size() > 1 || !traits.has_passes_of_any_rank ||
      problem.in.is_mapped() || problem.out.is_mapped() ||
      n * real_bytes(problem.precision) <= traits.comfortable_bytes) {
    return {};
  }
  const bool to_real = problem.dimensions[*axis].kind == Kind::complex_to_real;
  std::vector<Recipe> recipes;
  for (const int64_t n1 :
       promising_factors(n, 1, 1, traits.comfortable_bytes / real_bytes(problem.precision))) {
    const int64_t n2 = n / n1;
    Problem whole = problem;
    const Index k = Index::along(*axis, problem.rank());
    Port& half = problem.filter ? whole.filter->taps : to_real ? whole.in : whole.out;
    half = redirected(half, *axis);
    half.fold = {k, Index::along(*axis, problem.rank(), -1, n), true};
    if (to_real) ignore_imaginary_ends(half, *axis, n);
    Problem split = split_axis(whole, *axis, to_real ? n2 : n1);
    if (to_real) std::swap(split.dimensions[*axis].kind, split.dimensions[*axis + 1].kind);
    const Index first = Index::along(*axis, split.rank());
    const Index second = Index::along(*axis + 1, split.rank());
    if (!to_real && !problem.filter) {
      // Rows 0 and n1 / 2 are their own mirror images, and only their first halves are stored.
      Index walk = second;
      walk.steps[*axis] = -n2;
      split.out.bounds.push_back({walk, n2 / 2 + 1});
      walk.steps[*axis] = n2;
      if (n1 % 2 == 0) split.out.bounds.push_back({walk, n / 2 + (n2 + 1) / 2});
    }
    in_two_passes(split, {*axis}, Twiddle{n, first, second, problem.backward}, traits,
                  {"real four-step", {n1}}, recipes);
  }
  return recipes;
}

// The even and odd samples of a real signal make a complex one of half the length.
std::vector<Recipe> real_packing(const Problem& problem, const Target& target) {
  const auto axis = real_axis(problem);
  if (!axis) return {};
  const int64_t n = problem.dimensions[*axis].size;
  const bool is_alone = n == problem.length();
  if (!(is_alone || target.traits().has_passes_of_any_rank) || problem.filter || n % 2 != 0 ||
      n < 4)
    return {};
  const int64_t m = n / 2;
  const bool to_real = problem.dimensions[*axis].kind == Kind::complex_to_real;
  const Index k = Index::along(*axis, problem.rank());
  // The weight of math/untangle.hpp, whose root follows the sign of the transform to the spectrum.
  const Wave wave{.constant = 0.5,
                  .gain = 0.5,
                  .first = n,
                  .step = problem.backward == to_real ? 4 : -4,
                  .order = 4 * n};
  const Lookup weight = Lookup::of_wave(wave, m + 1, k, to_real);

  Problem fused = problem;
  fused.dimensions[*axis] = {m, true};
  if (to_real) {
    fused.out = packed(problem.out, *axis);
    fused.out.factors.scale *= 2;
    fused.tangle = {true, resampled(problem.in, *axis, m, -1), weight};
    // Over several axes, the parts to be ignored are not single numbers, and the pass sees to them.
    if (is_alone) {
      ignore_imaginary_part(fused.in, k);
      ignore_imaginary_part(fused.tangle->mirror, k);
    }
  } else {
    fused.in = packed(problem.in, *axis);
    fused.tangle = {false, resampled(problem.out, *axis, m, -1), weight};
  }
  if (!is_alone) return {{"packing", {0}, {{normalized(fused)}}}};

  // A CPU untangles both ends of a spectrum at once, which it can do in place, and wants pairs.
  Traits traits = target.traits();
  traits.likes_planar_scratch = false;
  const bool in_output = !to_real && !traits.has_passes_of_any_rank;
  if (in_output && !problem.out.is_plain()) return {{"packing", {0}, {{normalized(fused)}}}};
  const Intermediate middle = in_output ? Intermediate{Storage::output, problem.out.bare()}
                                        : scratch_for(fused, traits, Form::complex);
  Problem transform = fused;
  transform.in_place = false;
  transform.tangle.reset();
  Problem pointwise = fused;
  pointwise.in_place = false;
  Recipe apart{.solver = "packing", .parameters = {1}, .scratch_bytes = middle.bytes};
  if (to_real) {
    pointwise.dimensions[*axis].transformed = false;
    pointwise.out = transform.in = middle.port;
    apart.steps = {{normalized(pointwise), Storage::input, Storage::scratch},
                   {normalized(transform), Storage::scratch, Storage::output}};
  } else if (in_output) {
    transform.in_place = problem.in_place;
    pointwise.in_place = true;
    pointwise.dimensions[*axis].transformed = false;
    pointwise.in = pointwise.out = middle.port;
    pointwise.tangle->mirror.factors = {};
    apart.steps = {{normalized(transform)},
                   {normalized(pointwise), Storage::output, Storage::output}};
  } else {
    transform.out = middle.port;
    apart.steps = {{normalized(transform), Storage::input, Storage::scratch},
                   untangling_after(middle.port, pointwise, *axis, weight)};
  }
  return {{"packing", {0}, {{normalized(fused)}}}, apart};
}

}  // namespace undula::fft

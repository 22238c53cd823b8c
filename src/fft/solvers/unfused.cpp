#include "fft/solvers/solvers.hpp"

namespace undula::fft {

// A convolution is a transform that multiplies as it stores, then a transform back. This serves
// where nothing better fits: lengths with large prime factors, and long real signals.
std::vector<Recipe> unfused(const Problem& problem, const Target& target) {
  if (!problem.filter || !problem.filter->taps.factors.operand ||
      !problem.filter->taps.holds_everything() ||
      (problem.is_complex() && largest_prime_factor(problem.length()) <= 13)) {
    return {};
  }
  const Intermediate middle = scratch_for(problem, target.traits(), Form::complex);
  Problem forward = problem;
  forward.filter.reset();
  forward.in_place = false;
  Problem backward = retraced(forward);
  backward.in = middle.port;
  forward.out = middle.port;
  forward.out.factors = problem.filter->taps.factors;
  return {{.solver = "unfused",
           .steps = {{normalized(forward), Storage::input, Storage::scratch},
                     {normalized(backward), Storage::scratch, Storage::output}},
           .scratch_bytes = middle.bytes}};
}

}  // namespace undula::fft

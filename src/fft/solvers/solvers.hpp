#pragma once

#include <set>

#include "fft/target.hpp"

// Each solver declines a problem, with an empty list, or offers recipes made of smaller problems.
namespace undula::fft {

std::vector<Recipe> row_column(const Problem& problem, const Target& target);
std::vector<Recipe> four_step(const Problem& problem, const Target& target);
std::vector<Recipe> rader(const Problem& problem, const Target& target);
std::vector<Recipe> bluestein(const Problem& problem, const Target& target);
std::vector<Recipe> chunks(const Problem& problem, const Target& target);
std::vector<Recipe> pipeline(const Problem& problem, const Target& target);
std::vector<Recipe> real_as_complex(const Problem& problem, const Target& target);
std::vector<Recipe> real_four_step(const Problem& problem, const Target& target);
std::vector<Recipe> real_packing(const Problem& problem, const Target& target);
std::vector<Recipe> real_to_real(const Problem& problem, const Target& target);
std::vector<Recipe> unfused(const Problem& problem, const Target& target);

// Whether more than one pass is not worth a search.
bool is_best_done_whole(const Problem& problem, const Traits& traits);

// Factors n1 of n that balance two passes. `before` and `after` weigh what else the first and the
// second pass hold, and a pass does well with `comfortable` points.
std::set<int64_t> promising_factors(int64_t n, int64_t before, int64_t after, int64_t comfortable);

// Where points wait between two steps.
struct Intermediate {
  Storage storage;
  Port port;
  int64_t bytes = 0;
};

// Room for a problem's spectrum, in the order of the output, so that a last pass reads as it
// writes.
Intermediate scratch_for(const Problem& problem, const Traits& traits, Form form);

// The backward transform that undoes a forward one. Its ports are left as they were.
Problem retraced(Problem problem);

// Transforms the axes in `first`, multiplies by the twiddle, and transforms the other axes. A
// convolution then retraces these steps. Adds a copy of `recipe` to `recipes` for each place that
// can hold the intermediate.
void in_two_passes(const Problem& problem, const std::vector<size_t>& first,
                   const std::optional<Twiddle>& twiddle, const Traits& traits,
                   const Recipe& recipe, std::vector<Recipe>& recipes);

}  // namespace undula::fft

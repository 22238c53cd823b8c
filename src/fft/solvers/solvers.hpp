#pragma once

#include "fft/target.hpp"

// Each solver declines a problem, with an empty list, or offers recipes made of smaller problems.
namespace undula::fft {

std::vector<Recipe> row_column(const Problem& problem, const Target& target);
std::vector<Recipe> four_step(const Problem& problem, const Target& target);
std::vector<Recipe> rader(const Problem& problem, const Target& target);
std::vector<Recipe> bluestein(const Problem& problem, const Target& target);
std::vector<Recipe> chunks(const Problem& problem, const Target& target);
std::vector<Recipe> real_as_complex(const Problem& problem, const Target& target);
std::vector<Recipe> real_packing(const Problem& problem, const Target& target);
std::vector<Recipe> real_to_real(const Problem& problem, const Target& target);
std::vector<Recipe> unfused(const Problem& problem, const Target& target);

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

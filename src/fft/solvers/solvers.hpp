#pragma once

#include "fft/target.hpp"

// Each solver declines a problem, with an empty list, or offers recipes made of smaller problems.
namespace undula::fft {

std::vector<Recipe> row_column(const Problem& problem, const Target& target);
std::vector<Recipe> four_step(const Problem& problem, const Target& target);
std::vector<Recipe> rader(const Problem& problem, const Target& target);
std::vector<Recipe> bluestein(const Problem& problem, const Target& target);
std::vector<Recipe> chunks(const Problem& problem, const Target& target);

// Transforms the axes in `first`, multiplies by the twiddle, and transforms the other axes. A
// convolution then retraces these steps. Adds a copy of `recipe` to `recipes` for each place that
// can hold the intermediate.
void in_two_passes(const Problem& problem, const std::vector<size_t>& first,
                   const std::optional<Twiddle>& twiddle, const Traits& traits,
                   const Recipe& recipe, std::vector<Recipe>& recipes);

}  // namespace undula::fft

#pragma once

#include <undula/fft.hpp>

#include "fft/target.hpp"

// A solution is saved as its tree of solver names and parameters. Loading asks the solvers for
// their recipes again and picks the ones named, so no file can make a plan that is wrong.
namespace undula::fft {

// Null unless one was saved that took at least this effort.
SolutionPtr load_solution(const Problem& problem, const Target& target, Effort effort);

// The same choices for another problem. Null if they are not on offer there.
SolutionPtr transplanted(const Solution& solution, const Problem& problem, const Target& target);

std::string choices_of(const Solution& solution);
// Null unless the text is choices that are on offer.
SolutionPtr as_chosen(const std::string& choices, const Problem& problem, const Target& target);

void save_solution(const Solution& solution, const Target& target, Effort effort);

}  // namespace undula::fft

#pragma once

#include "fft/target.hpp"
#include "tune/timing.hpp"

namespace undula::fft {

// How many rivals are timed.
struct Breadth {
  double slack;   // Of those that the model puts within this factor of the best, ...
  size_t trees;   // ... this many decompositions, ...
  size_t passes;  // ... and this many schedules for each of their passes.
};

struct Timed {
  SolutionPtr solution;
  double seconds;
};

// Times the rivals for a problem on memory of its own. The winner comes first.
std::vector<Timed> measure(const Problem& problem, const Target& target, const Breadth& breadth);

}  // namespace undula::fft

#pragma once

#include <map>

#include "fft/target.hpp"

namespace undula::fft {

// Everything that the target and the solvers offer for a problem. See Target::leaves.
std::vector<Recipe> recipes_for(const Problem& problem, const Target& target,
                                std::span<const int64_t> wanted = {});

// Adds up the time and the workspace of a recipe whose steps are solved. Null for a pipeline that
// the target refuses.
SolutionPtr assemble(const Problem& problem, Recipe recipe, std::vector<SolutionPtr> children,
                     const Target& target);

// The time that the cost model gives a solution under other weights than the target's.
double predict(const Solution& solution, const Target& target, std::span<const double> weights);

// The solution as an indented tree, one line a node.
std::string describe(const Solution& solution, const Target& target);

// In the order in which they first run.
std::vector<const Solution*> leaves_of(const Solution& solution);
std::vector<const Solution*> passes_of(const Solution& solution);

// The data plus 64 MiB, or five times one transform if that is more.
int64_t promised_workspace(const Problem& problem);

// Searches by the cost model, solving each subproblem once. Not for use by two threads at once.
class Planner {
 public:
  explicit Planner(const Target& target) : target_(target) {}

  // The solutions that cost at most `slack` times the best, best first. They keep to the promised
  // workspace if any can.
  std::vector<SolutionPtr> solve(const Problem& problem, double slack = 1);

  // From now on, takes a pass and its family to be this many times as slow as the cost model has
  // them. False if the family had a handicap already.
  bool handicap(const Solution& pass, double factor);

  // The single passes for a problem, best first.
  std::vector<SolutionPtr> passes(const Problem& problem) const;

 private:
  std::vector<SolutionPtr> search(const Problem& problem, double slack, int64_t workspace_limit);
  SolutionPtr complete(const Problem& problem, Recipe recipe, double most_seconds);
  SolutionPtr best(const Problem& problem);

  const Target& target_;
  std::map<Problem, SolutionPtr> known_;
  std::map<Problem, std::map<uint64_t, double>> handicaps_;
};

}  // namespace undula::fft

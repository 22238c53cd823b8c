#pragma once

#include <map>

#include "fft/target.hpp"

namespace undula::fft {

// Passes that several programs have in common, by their leaves.
using SharedPasses = std::map<const Solution*, std::shared_ptr<const Pass>>;

// Adds the passes of these leaves that are missing.
void prepare_passes(const std::vector<const Solution*>& leaves, const Target& target,
                    SharedPasses& passes);

// What step `i` of a solution is given, at the start of its walk.
Arguments arguments_of(const Solution& solution, size_t i, const Arguments& given);

// A solution with its kernels compiled and its tables on the device. Running it allocates nothing.
class Program {
 public:
  Program(SolutionPtr solution, const Target& target, SharedPasses passes = {});

  const Solution& solution() const { return *solution_; }
  const SharedPasses& passes() const { return passes_; }
  void run(Arguments arguments) const {
    arguments.team = solution_->problem.threads;
    run(root_, arguments);
  }

 private:
  struct Node {
    const Solution* solution;
    const Pass* pass;
    std::vector<Node> children;
  };
  Node link(const Solution& solution) const;
  static void run(const Node& node, const Arguments& arguments);

  SolutionPtr solution_;
  SharedPasses passes_;
  Node root_;
};

}  // namespace undula::fft

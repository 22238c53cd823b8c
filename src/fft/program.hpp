#pragma once

#include "fft/target.hpp"

namespace undula::fft {

// A solution with its kernels compiled and its tables on the device. Running it allocates nothing.
class Program {
 public:
  Program(SolutionPtr solution, const Target& target);

  const Solution& solution() const { return *solution_; }
  void run(const Arguments& arguments) const { run(root_, arguments); }

 private:
  struct Node {
    const Solution* solution;
    const Pass* pass;
    std::vector<Node> children;
  };
  Node link(const Solution& solution, const std::vector<const Solution*>& leaves) const;
  static void run(const Node& node, const Arguments& arguments);

  SolutionPtr solution_;
  std::vector<std::unique_ptr<Pass>> passes_;
  Node root_;
};

}  // namespace undula::fft

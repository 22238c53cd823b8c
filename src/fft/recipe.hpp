#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "fft/problem.hpp"

namespace undula::fft {

enum class Storage { input, output, scratch };

// A step can run several times, each time further along both arrays. Distances are in bytes.
struct Walk {
  int64_t first = 0;
  int64_t count = 1;
  int64_t in_distance = 0;
  int64_t out_distance = 0;
  int threads = 1;
};

struct Step {
  Problem problem;
  Storage from = Storage::input;
  Storage to = Storage::output;
  Walk walk{};
};

// Amounts of work, which a target both counts and prices.
using Demand = std::array<double, 30>;

// One way to solve a problem: smaller problems in order, or, with no steps, a single pass that the
// target runs itself. The solver and the parameters identify it among those for its problem.
struct Recipe {
  std::string_view solver;
  std::vector<int64_t> parameters{};
  std::vector<Step> steps{};
  int64_t scratch_bytes = 0;
  Demand demand{};      // Apart from that of the steps.
  uint64_t family = 0;  // Passes of one family give each thread the same code and registers.
  bool is_last_resort = false;  // Tried only if others are missing or take too much memory.
  bool is_pipeline = false;     // If so, the target makes one pass of all the leaves below.
};

// A recipe with a solution for each of its steps.
struct Solution {
  Problem problem;
  Recipe recipe;
  std::vector<std::shared_ptr<const Solution>> children;
  double seconds = 0;  // As the cost model has it.
  int64_t workspace_bytes = 0;

  bool is_leaf() const { return recipe.steps.empty(); }
  bool is_pass() const { return is_leaf() || recipe.is_pipeline; }
};
using SolutionPtr = std::shared_ptr<const Solution>;

// Every piece of a workspace starts at a multiple of this.
inline constexpr int64_t kWorkspaceAlignment = 256;

}  // namespace undula::fft

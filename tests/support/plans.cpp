#include "support/plans.hpp"

#include <gtest/gtest.h>

#include <set>

#include "fft/planner.hpp"
#include "fft/program.hpp"
#include "support/reference.hpp"

namespace undula::test {
namespace {

using fft::SolutionPtr;
using fft::Transform;

// What makes a plan of another kind, as against the same with other numbers.
std::string kind_of(const fft::Solution& solution, const fft::Target& target) {
  std::string kind = describe(solution, target);
  std::erase_if(kind, [](char letter) { return letter == ' ' || std::isdigit(letter) != 0; });
  return kind;
}

}  // namespace

std::vector<SolutionPtr> of_each_kind(const fft::Problem& problem, const fft::Target& target,
                                      size_t most) {
  std::set<std::string> kinds;
  std::vector<SolutionPtr> all;
  for (const SolutionPtr& solution : fft::Planner(target).solve(problem, 1000)) {
    if (kinds.insert(kind_of(*solution, target)).second) all.push_back(solution);
  }
  std::vector<SolutionPtr> chosen;
  for (size_t i = 0; i < std::min(most, all.size()); ++i) {
    chosen.push_back(all[all.size() - 1 - i * all.size() / std::min(most, all.size())]);
  }
  return chosen;
}

void expect_accurate(const Transform& transform, const SolutionPtr& solution,
                     const fft::Target& target) {
  SCOPED_TRACE(describe(transform) + "\n" + describe(*solution, target));
  const fft::Program program(solution, target);
  const Buffer workspace(target.device(), solution->workspace_bytes);
  const auto run = [&](DevicePointer in, DevicePointer out, const fft::Extras& extras) {
    const std::array operands{extras.input_multiplier, extras.output_multiplier, extras.spectrum};
    program.run(
        {.in = in, .out = out, .workspace = workspace.pointer(), .operands = operands.data()});
  };
  EXPECT_NO_THROW(
      EXPECT_LE(measured_error(transform, target.device(), run), error_bound(transform)));
}

}  // namespace undula::test

#include "fft/program.hpp"

#include <algorithm>

#include "core/jobs.hpp"
#include "fft/planner.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {

Program::Program(SolutionPtr solution, const Target& target) : solution_(std::move(solution)) {
  const auto leaves = leaves_of(*solution_);
  passes_.resize(leaves.size());
  const auto prepare = [&](size_t i) { passes_[i] = target.prepare(*leaves[i]); };
  if (target.device().info().backend == Backend::cpu) {
    for (size_t i = 0; i < leaves.size(); ++i) prepare(i);
  } else {
    run_jobs(leaves.size(), prepare);
  }
  root_ = link(*solution_, leaves);
}

Program::Node Program::link(const Solution& solution,
                            const std::vector<const Solution*>& leaves) const {
  Node node{&solution, nullptr, {}};
  if (solution.is_leaf()) {
    node.pass = passes_[std::find(leaves.begin(), leaves.end(), &solution) - leaves.begin()].get();
  }
  for (const SolutionPtr& child : solution.children) node.children.push_back(link(*child, leaves));
  return node;
}

void Program::run(const Node& node, const Arguments& arguments) {
  if (node.pass != nullptr) return node.pass->run(arguments);
  const Solution& solution = *node.solution;
  const int64_t unit = real_bytes(solution.problem.precision);
  const std::array places{arguments.in, arguments.out, arguments.workspace};
  const DevicePointer free =
      arguments.workspace + round_up(solution.recipe.scratch_bytes, kWorkspaceAlignment);
  const bool inside_rader = solution.problem.has_bypass();
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Step& step = solution.recipe.steps[i];
    const Walk& walk = step.walk;
    runtime::share_out(walk.count, walk.threads, [&](int64_t first, int64_t last, int thread) {
      for (int64_t n = walk.first + first; n < walk.first + last; ++n) {
        run(node.children[i],
            {.in = places[static_cast<size_t>(step.from)] + n * walk.in_distance * unit,
             .out = places[static_cast<size_t>(step.to)] + n * walk.out_distance * unit,
             .workspace = free + thread * solution.children[i]->workspace_bytes,
             .bypass_in = inside_rader ? arguments.bypass_in : arguments.in,
             .bypass_out = inside_rader ? arguments.bypass_out : arguments.out,
             .stream = arguments.stream});
      }
    });
  }
}

}  // namespace undula::fft

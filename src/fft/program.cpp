#include "fft/program.hpp"

#include "core/jobs.hpp"
#include "fft/planner.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {

void prepare_passes(const std::vector<const Solution*>& leaves, const Target& target,
                    SharedPasses& passes) {
  std::vector<SharedPasses::iterator> missing;
  for (const Solution* leaf : leaves) {
    const auto [entry, is_new] = passes.try_emplace(leaf);
    if (is_new) missing.push_back(entry);
  }
  const auto prepare = [&](size_t i) { missing[i]->second = target.prepare(*missing[i]->first); };
  // Starting threads takes longer than preparing a few passes that need no compiler.
  if (target.device().info().backend != Backend::cpu || missing.size() > 8) {
    return run_jobs(missing.size(), prepare);
  }
  for (size_t i = 0; i < missing.size(); ++i) prepare(i);
}

Program::Program(SolutionPtr solution, const Target& target, SharedPasses passes)
    : solution_(std::move(solution)), passes_(std::move(passes)) {
  prepare_passes(leaves_of(*solution_), target, passes_);
  root_ = link(*solution_);
}

Program::Node Program::link(const Solution& solution) const {
  Node node{&solution, solution.is_leaf() ? passes_.at(&solution).get() : nullptr, {}};
  for (const SolutionPtr& child : solution.children) node.children.push_back(link(*child));
  return node;
}

void Program::run(const Node& node, const Arguments& arguments) {
  if (node.pass != nullptr) return node.pass->run(arguments);
  const Solution& solution = *node.solution;
  const std::array places{arguments.in, arguments.out, arguments.workspace};
  const DevicePointer free =
      arguments.workspace + round_up(solution.recipe.scratch_bytes, kWorkspaceAlignment);
  const bool inside_rader = solution.problem.has_bypass();
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Step& step = solution.recipe.steps[i];
    const Walk& walk = step.walk;
    runtime::share_out(walk.count, walk.threads, [&](int64_t first, int64_t last, int thread) {
      for (int64_t n = walk.first + first; n < walk.first + last; ++n) {
        run(node.children[i], {.in = places[static_cast<size_t>(step.from)] + n * walk.in_distance,
                               .out = places[static_cast<size_t>(step.to)] + n * walk.out_distance,
                               .workspace = free + thread * solution.children[i]->workspace_bytes,
                               .bypass_in = inside_rader ? arguments.bypass_in : arguments.in,
                               .bypass_out = inside_rader ? arguments.bypass_out : arguments.out,
                               .stream = arguments.stream,
                               .operands = arguments.operands});
      }
    });
  }
}

}  // namespace undula::fft

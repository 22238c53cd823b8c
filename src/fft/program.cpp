#include "fft/program.hpp"

#include "core/jobs.hpp"
#include "fft/planner.hpp"
#include "fft/tables.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {

void prepare_passes(const std::vector<const Solution*>& leaves, const Target& target,
                    SharedPasses& passes) {
  std::vector<SharedPasses::iterator> missing;
  for (const Solution* leaf : leaves) {
    const auto [entry, is_new] = passes.try_emplace(leaf);
    if (is_new) missing.push_back(entry);
  }
  // Several hooks may read one table, and each would compute it anew.
  std::vector<std::shared_ptr<const Constants>> tables;
  for (size_t i = 0; target.device().info().backend == Backend::cpu && i < missing.size(); ++i) {
    hold_tables(missing[i]->first->problem, tables);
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
  prepare_passes(passes_of(*solution_), target, passes_);
  root_ = link(*solution_);
}

Program::Node Program::link(const Solution& solution) const {
  if (solution.is_pass()) return {&solution, passes_.at(&solution).get(), {}};
  Node node{&solution, nullptr, {}};
  for (const SolutionPtr& child : solution.children) node.children.push_back(link(*child));
  return node;
}

Arguments arguments_of(const Solution& solution, size_t i, const Arguments& given) {
  const Step& step = solution.recipe.steps[i];
  const std::array places{given.in, given.out, given.workspace};
  const bool inside_rader = solution.problem.has_bypass();
  return {
      .in = places[static_cast<size_t>(step.from)],
      .out = places[static_cast<size_t>(step.to)],
      .workspace = given.workspace + round_up(solution.recipe.scratch_bytes, kWorkspaceAlignment),
      .bypass_in = inside_rader ? given.bypass_in : given.in,
      .bypass_out = inside_rader ? given.bypass_out : given.out,
      .stream = given.stream,
      .operands = given.operands,
      .team = given.team};
}

void Program::run(const Node& node, const Arguments& arguments) {
  if (node.pass != nullptr) return node.pass->run(arguments);
  const Solution& solution = *node.solution;
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Walk& walk = solution.recipe.steps[i].walk;
    const Arguments start = arguments_of(solution, i, arguments);
    if (walk.count == 1 && walk.first == 0) {
      run(node.children[i], start);
      continue;
    }
    runtime::deal_out(walk.count, walk.threads, arguments.team,
                      [&](int64_t first, int64_t last, int thread) {
                        Arguments own = start;
                        own.workspace.offset += thread * solution.children[i]->workspace_bytes;
                        for (int64_t n = walk.first + first; n < walk.first + last; ++n) {
                          own.in = start.in + n * walk.in_distance;
                          own.out = start.out + n * walk.out_distance;
                          run(node.children[i], own);
                        }
                      });
  }
}

}  // namespace undula::fft

#include "fft/measure.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/jobs.hpp"
#include "fft/planner.hpp"
#include "fft/program.hpp"
#include "fft/tables.hpp"

namespace undula::fft {
namespace {

SolutionPtr with_leaf(const SolutionPtr& tree, const SolutionPtr& leaf, const Target& target) {
  if (tree->is_leaf()) return tree->problem == leaf->problem ? leaf : tree;
  std::vector<SolutionPtr> children;
  for (const SolutionPtr& child : tree->children)
    children.push_back(with_leaf(child, leaf, target));
  return assemble(tree->problem, tree->recipe, std::move(children), target);
}

// The model's favourites, then others at growing distances, in case it is wrong about a whole kind.
std::vector<SolutionPtr> shortlist(std::vector<SolutionPtr> ranked, size_t count, double slack) {
  const double limit = slack * ranked.front()->seconds;
  std::erase_if(ranked, [limit](const auto& solution) { return solution->seconds > limit; });
  if (ranked.size() <= count) return ranked;
  std::vector<SolutionPtr> chosen;
  for (size_t i = 0; i < count; ++i) {
    chosen.push_back(ranked[i + (ranked.size() - count) * i * i * i / (count * count * count)]);
  }
  return chosen;
}

// The best tree of each solver, then the next best of any. Single passes count as one tree.
std::vector<SolutionPtr> varied(const std::vector<SolutionPtr>& ranked, size_t count) {
  std::set<std::string_view> solvers;
  std::vector<SolutionPtr> trees;
  std::vector<SolutionPtr> others;
  for (const SolutionPtr& solution : ranked) {
    if (solvers.insert(solution->recipe.solver).second) {
      trees.push_back(solution);
    } else if (!solution->is_leaf()) {
      others.push_back(solution);
    }
  }
  trees.append_range(others);
  trees.resize(std::min(count, trees.size()));
  return trees;
}

class Track {
 public:
  // Even a problem that is in place runs from one array to another here, so that repeating it does
  // not drive the numbers to infinity or into the slow range near zero.
  Track(const Problem& problem, const Target& target) : target_(target) {
    const auto array_for = [&](const Index& address) {
      const Extent reach = extent(address, problem.dimensions);
      const int unit = real_bytes(problem.precision);
      const int64_t before = round_up(-reach.low, 2);
      tune::fill_with_random(target.device(),
                             arrays_.emplace_back(target.device(), (before + reach.high) * unit));
      return arrays_.back().pointer() + before * unit;
    };
    in_ = array_for(problem.in.address);
    out_ = array_for(problem.out.address);
    for (const Port* port :
         {&problem.in, &problem.out, problem.filter ? &problem.filter->taps : nullptr}) {
      if (port == nullptr || !port->factors.operand) continue;
      const Operand& operand = *port->factors.operand;
      operands_.at(static_cast<size_t>(operand.slot)) = array_for(operand.address);
    }
  }

  // A few at a time, since each holds its own tables.
  std::vector<Timed> time(const std::vector<SolutionPtr>& solutions, int rounds) const {
    const size_t at_once = std::max<size_t>(16, 2 * static_cast<size_t>(available_cores()));
    std::vector<Timed> results;
    for (size_t first = 0; first < solutions.size(); first += at_once) {
      const auto heat =
          std::span(solutions).subspan(first, std::min(at_once, solutions.size() - first));
      std::vector<const Solution*> leaves;
      int64_t bytes = 0;
      for (const SolutionPtr& solution : heat) {
        for (const Solution* leaf : passes_of(*solution)) leaves.push_back(leaf);
        bytes = std::max(bytes, solution->workspace_bytes);
      }
      SharedPasses passes;
      prepare_passes(leaves, target_, passes);
      const Buffer workspace(target_.device(), bytes);
      std::vector<runtime::Work> entrants;
      entrants.reserve(heat.size());
      for (const SolutionPtr& solution : heat) {
        entrants.emplace_back([&, program = Program(solution, target_, passes)](void* stream) {
          program.run({.in = in_,
                       .out = out_,
                       .workspace = workspace.pointer(),
                       .stream = stream,
                       .operands = operands_.data()});
        });
      }
      const auto times = tune::race(target_.device().driver(), entrants, {3e-4, rounds});
      for (size_t i = 0; i < heat.size(); ++i) results.push_back({heat[i], times[i]});
    }
    return results;
  }

 private:
  const Target& target_;
  std::vector<Buffer> arrays_;
  DevicePointer in_, out_;
  std::array<DevicePointer, kSlots> operands_;
};

void sort_by_time(std::vector<Timed>& results) {
  std::stable_sort(results.begin(), results.end(),
                   [](const Timed& a, const Timed& b) { return a.seconds < b.seconds; });
}

}  // namespace

std::vector<Timed> measure(const Problem& problem, const Target& target, const Breadth& breadth) {
  Planner planner(target);
  const auto trees = varied(planner.solve(problem, breadth.slack), breadth.trees);

  // Each trial changes one pass of one tree.
  struct Change {
    size_t tree;
    SolutionPtr pass;
  };
  std::vector<Change> changes;
  std::vector<SolutionPtr> trials;
  std::vector<std::shared_ptr<const Constants>> tables;
  for (size_t t = 0; t < trees.size(); ++t) {
    for (const Solution* leaf : leaves_of(*trees[t])) {
      hold_tables(leaf->problem, tables);
      const size_t count =
          t == 0 || trees[t]->is_leaf() ? breadth.passes : (breadth.passes + 2) / 3;
      for (const SolutionPtr& pass :
           shortlist(planner.passes(leaf->problem), count, breadth.slack)) {
        changes.push_back({t, pass});
        trials.push_back(with_leaf(trees[t], pass, target));
      }
    }
  }
  const Track track(problem, target);
  std::vector<Timed> results = track.time(trials, 3);

  // The changes are made from the slowest to the fastest, so that the best of each pass remains.
  std::vector<size_t> order(results.size());
  std::ranges::iota(order, 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return results[a].seconds > results[b].seconds; });
  std::vector<SolutionPtr> finalists = trees;
  for (const size_t i : order) {
    SolutionPtr& tree = finalists[changes[i].tree];
    tree = with_leaf(tree, changes[i].pass, target);
  }
  finalists.push_back(trees.front());
  std::vector<Timed> finals = track.time(finalists, 7);
  sort_by_time(finals);
  sort_by_time(results);
  finals.append_range(results);
  return finals;
}

}  // namespace undula::fft

#include "fft/planner.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr int64_t kAnyWorkspace = std::numeric_limits<int64_t>::max();
constexpr std::array kSolvers{real_packing, real_to_real,   chunks,          row_column,
                              rader,        real_four_step, real_as_complex, four_step,
                              bluestein,    unfused,        pipeline};

double rounds(const Step& step) {
  return static_cast<double>(ceil_div(step.walk.count, step.walk.threads));
}

void sort_by_time(std::vector<SolutionPtr>& solutions) {
  std::stable_sort(solutions.begin(), solutions.end(),
                   [](const auto& a, const auto& b) { return a->seconds < b->seconds; });
}

void describe_into(std::string& text, const Solution& solution, const Target& target, int depth,
                   const Walk& walk) {
  text +=
      fmt::format("{:{}}{}: {}", "", 2 * depth, solution.recipe.solver, describe(solution.problem));
  if (solution.is_pass()) {
    text += "; " + target.describe(solution);
  } else if (solution.recipe.scratch_bytes > 0) {
    text += fmt::format("; through {} bytes of scratch", solution.recipe.scratch_bytes);
  }
  if (walk.count > 1) text += fmt::format("; {} times", walk.count);
  if (walk.threads > 1) text += fmt::format(" on {} threads", walk.threads);
  text += '\n';
  for (size_t i = 0; i < solution.children.size(); ++i) {
    describe_into(text, *solution.children[i], target, depth + 1, solution.recipe.steps[i].walk);
  }
}

std::vector<const Solution*> lowest(const Solution& solution, bool (Solution::*is_low)() const) {
  if ((solution.*is_low)()) return {&solution};
  std::vector<const Solution*> found;
  for (const SolutionPtr& child : solution.children) {
    for (const Solution* low : lowest(*child, is_low)) {
      if (std::find(found.begin(), found.end(), low) == found.end()) found.push_back(low);
    }
  }
  return found;
}

}  // namespace

std::vector<Recipe> recipes_for(const Problem& problem, const Target& target,
                                std::span<const int64_t> wanted) {
  auto recipes = problem.is_complex() ? target.leaves(problem, wanted) : std::vector<Recipe>();
  for (const auto solver : kSolvers) {
    for (Recipe& recipe : solver(problem, target)) recipes.push_back(std::move(recipe));
  }
  return recipes;
}

SolutionPtr assemble(const Problem& problem, Recipe recipe, std::vector<SolutionPtr> children,
                     const Target& target) {
  if (recipe.is_pipeline && !target.lay_pipeline(recipe, *children.front())) return nullptr;
  double seconds = target.price(recipe.demand);
  int64_t below = 0;
  for (size_t i = 0; i < children.size(); ++i) {
    seconds += rounds(recipe.steps[i]) * children[i]->seconds;
    below = std::max(below, recipe.steps[i].walk.threads * children[i]->workspace_bytes);
  }
  const int64_t workspace =
      round_up(recipe.scratch_bytes, kWorkspaceAlignment) + (recipe.is_pipeline ? 0 : below);
  return std::make_shared<Solution>(
      Solution{problem, std::move(recipe), std::move(children), seconds, workspace});
}

double predict(const Solution& solution, const Target& target, std::span<const double> weights) {
  double seconds = target.price(solution.recipe.demand, weights);
  for (size_t i = 0; i < solution.children.size(); ++i) {
    seconds += rounds(solution.recipe.steps[i]) * predict(*solution.children[i], target, weights);
  }
  return seconds;
}

std::string describe(const Solution& solution, const Target& target) {
  std::string text;
  describe_into(text, solution, target, 0, {});
  return text;
}

std::vector<const Solution*> leaves_of(const Solution& solution) {
  return lowest(solution, &Solution::is_leaf);
}

std::vector<const Solution*> passes_of(const Solution& solution) {
  return lowest(solution, &Solution::is_pass);
}

int64_t promised_workspace(const Problem& problem) {
  return std::max(problem.bytes() + (int64_t{64} << 20),
                  5 * problem.length() * complex_bytes(problem.precision));
}

std::vector<SolutionPtr> Planner::solve(const Problem& problem, double slack) {
  auto solutions = search(problem, slack, promised_workspace(problem));
  if (solutions.empty()) solutions = search(problem, slack, kAnyWorkspace);
  if (solutions.empty()) {
    fail(ErrorKind::device, "{} is too small a device for a transform of {}",
         target_.device().info().id, describe(problem));
  }
  return solutions;
}

bool Planner::handicap(const Solution& pass, double factor) {
  known_.clear();
  return handicaps_[pass.problem].emplace(pass.recipe.family, factor).second;
}

std::vector<SolutionPtr> Planner::passes(const Problem& problem) const {
  std::vector<SolutionPtr> found;
  for (Recipe& recipe : target_.leaves(problem, {})) {
    found.push_back(assemble(problem, std::move(recipe), {}, target_));
  }
  sort_by_time(found);
  return found;
}

std::vector<SolutionPtr> Planner::search(const Problem& problem, double slack,
                                         int64_t workspace_limit) {
  std::vector<SolutionPtr> found;
  std::vector<Recipe> last_resorts;
  double fastest = kNever;
  bool short_of_memory = false;
  const auto handicapped = handicaps_.find(problem);
  const auto consider = [&](Recipe& recipe) {
    SolutionPtr solution = complete(problem, std::move(recipe), slack * fastest);
    if (solution && solution->is_pass() && handicapped != handicaps_.end() &&
        handicapped->second.contains(solution->recipe.family)) {
      auto slower = std::make_shared<Solution>(*solution);
      slower->seconds *= handicapped->second.at(solution->recipe.family);
      solution = slower;
    }
    if (!solution || solution->seconds > slack * fastest) return;
    if (solution->workspace_bytes > workspace_limit) {
      short_of_memory = true;
    } else {
      fastest = std::min(fastest, solution->seconds);
      found.push_back(solution);
    }
  };
  for (Recipe& recipe : recipes_for(problem, target_)) {
    if (recipe.is_last_resort) {
      last_resorts.push_back(std::move(recipe));
    } else {
      consider(recipe);
    }
  }
  if (short_of_memory || found.empty())
    std::for_each(last_resorts.begin(), last_resorts.end(), consider);
  std::erase_if(found, [&](const auto& solution) { return solution->seconds > slack * fastest; });
  sort_by_time(found);
  return found;
}

// Gives up as soon as the recipe cannot come in under `most_seconds`.
SolutionPtr Planner::complete(const Problem& problem, Recipe recipe, double most_seconds) {
  double seconds = target_.price(recipe.demand);
  for (const Step& step : recipe.steps)
    seconds += rounds(step) * target_.least_seconds(step.problem);
  std::vector<SolutionPtr> children;
  for (const Step& step : recipe.steps) {
    const SolutionPtr child = seconds < most_seconds ? best(step.problem) : nullptr;
    if (!child) return nullptr;
    seconds += rounds(step) * (child->seconds - target_.least_seconds(step.problem));
    children.push_back(child);
  }
  if (seconds >= most_seconds) return nullptr;
  return assemble(problem, std::move(recipe), std::move(children), target_);
}

SolutionPtr Planner::best(const Problem& problem) {
  const auto [entry, is_new] = known_.try_emplace(problem);
  if (is_new) {
    const auto solutions = search(problem, 1, kAnyWorkspace);
    if (!solutions.empty()) entry->second = solutions.front();
  }
  return entry->second;
}

}  // namespace undula::fft

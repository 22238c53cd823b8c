#include "fft/saved_plans.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fft/planner.hpp"
#include "tune/store.hpp"

namespace undula::fft {
namespace {

using nlohmann::json;

std::string subject(const Problem& problem) {
  return fmt::format("float{} {}{}; in {}; out {}; {} threads", 8 * real_bytes(problem.precision),
                     describe(problem), problem.out.factors.scale != 1 ? " scaled" : "",
                     fmt::join(problem.in.address.steps, " "),
                     fmt::join(problem.out.address.steps, " "), problem.threads);
}

json to_tree(const Solution& solution) {
  json steps = json::array();
  for (const SolutionPtr& child : solution.children) steps.push_back(to_tree(*child));
  return {{"solver", solution.recipe.solver},
          {"parameters", solution.recipe.parameters},
          {"steps", steps}};
}

SolutionPtr from_tree(const json& tree, const Problem& problem, const Target& target) {
  const std::string solver = tree.at("solver");
  const std::vector<int64_t> parameters = tree.at("parameters");
  for (Recipe& recipe : recipes_for(problem, target)) {
    if (recipe.solver != solver || recipe.parameters != parameters) continue;
    std::vector<SolutionPtr> children;
    for (const Step& step : recipe.steps) {
      children.push_back(from_tree(tree.at("steps").at(children.size()), step.problem, target));
      if (!children.back()) return nullptr;
    }
    return assemble(problem, std::move(recipe), std::move(children), target);
  }
  return nullptr;
}

}  // namespace

SolutionPtr load_solution(const Problem& problem, const Target& target, Effort effort) {
  const auto saved =
      tune::load_result(runtime::Shelf::plans, target.device().info(), subject(problem));
  try {
    if (!saved || saved->at("effort").get<Effort>() < effort) return nullptr;
    return from_tree(saved->at("plan"), problem, target);
  } catch (const json::exception&) {
    return nullptr;
  }
}

void save_solution(const Solution& solution, const Target& target, Effort effort) {
  tune::save_result(runtime::Shelf::plans, target.device().info(), subject(solution.problem),
                    {{"effort", effort}, {"plan", to_tree(solution)}});
}

}  // namespace undula::fft

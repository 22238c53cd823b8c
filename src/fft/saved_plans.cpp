#include "fft/saved_plans.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fft/planner.hpp"
#include "tune/store.hpp"

namespace undula::fft {
namespace {

using nlohmann::json;

// Two problems with one subject may share a saved plan, which can cost speed but nothing else.
std::string subject(const Problem& problem) {
  const auto outline = [](const Port& port) {
    return fmt::format(
        "{} part {}, element {}, result {}, {} bounds{}{}{}", fmt::join(port.address.steps, " "),
        port.address.part, static_cast<int>(port.element), static_cast<int>(port.result),
        port.bounds.size(), port.factors.operand ? ", multiplied" : "",
        port.factors.scale != 1 ? ", scaled" : "", port.is_aligned ? "" : ", unaligned");
  };
  return fmt::format("float{} {}; in {}; out {}; {} threads", 8 * real_bytes(problem.precision),
                     describe(problem), outline(problem.in), outline(problem.out), problem.threads);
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

#include "fft/saved_plans.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fft/planner.hpp"
#include "tune/store.hpp"

namespace undula::fft {
namespace {

using nlohmann::json;

// An estimate holds only for as long as the cost model does.
std::string subject(const Problem& problem, const Target& target, bool is_estimate) {
  const auto outline = [](const Port& port) {
    std::string text = fmt::format(
        "{} part {}, form {}, element {}, result {}{}{}", fmt::join(port.address.steps, " "),
        port.address.part, static_cast<int>(port.form), static_cast<int>(port.element),
        static_cast<int>(port.result), port.factors.scale != 1 ? ", scaled" : "",
        port.is_aligned ? "" : ", unaligned");
    for (const Bound& bound : port.bounds)
      text += fmt::format(", {} below {}", fmt::join(bound.index.steps, " "), bound.limit);
    if (const auto& operand = port.factors.operand)
      text += fmt::format(", times {} part {}", fmt::join(operand->address.steps, " "),
                          operand->address.part);
    return text;
  };
  std::string text =
      fmt::format("float{} {}; in {}; out {}; {} threads", 8 * real_bytes(problem.precision),
                  describe(problem), outline(problem.in), outline(problem.out), problem.threads);
  if (problem.filter) text += "; filter " + outline(problem.filter->taps);
  if (is_estimate) text += fmt::format("; model {}", fmt::join(target.model().weights, " "));
  return text;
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
  for (Recipe& recipe : recipes_for(problem, target, parameters)) {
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
  for (const bool is_estimate : {false, true}) {
    if (is_estimate && effort != Effort::estimate) break;
    const auto saved = tune::load_result(runtime::Shelf::plans, target.device().info(),
                                         subject(problem, target, is_estimate));
    try {
      if (!saved || saved->at("effort").get<Effort>() < effort) continue;
      if (SolutionPtr solution = from_tree(saved->at("plan"), problem, target)) return solution;
    } catch (const json::exception&) {
      continue;
    }
  }
  return nullptr;
}

SolutionPtr transplanted(const Solution& solution, const Problem& problem, const Target& target) {
  try {
    return from_tree(to_tree(solution), problem, target);
  } catch (const json::exception&) {
    return nullptr;  // A recipe has more steps there.
  }
}

std::string choices_of(const Solution& solution) {
  return json{{"version", 1}, {"plan", to_tree(solution)}}.dump();
}

SolutionPtr as_chosen(const std::string& choices, const Problem& problem, const Target& target) {
  try {
    const json saved = json::parse(choices);
    return saved.at("version") == 1 ? from_tree(saved.at("plan"), problem, target) : nullptr;
  } catch (const json::exception&) {
    return nullptr;
  }
}

void save_solution(const Solution& solution, const Target& target, Effort effort) {
  tune::save_result(runtime::Shelf::plans, target.device().info(),
                    subject(solution.problem, target, effort == Effort::estimate),
                    {{"effort", effort}, {"plan", to_tree(solution)}});
}

}  // namespace undula::fft

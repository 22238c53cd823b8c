#include "fft/cpu/schedule.hpp"

namespace undula::fft::cpu {
namespace {

// The mover finds its own way. This tells which it will find, without the cost of doing so.
Route route(const Port& port, const Shape& shape, bool may_be_direct) {
  const Index* source = port.permutation ? &port.permutation->source
                        : port.fold      ? &port.fold->out
                                         : nullptr;
  if (port.element != Element::native ||
      (source != nullptr && !varies_only_along(*source, shape.axis))) {
    return Route::single;
  }
  const int64_t adjacent = port.parts() == 2 && port.address.part == 1 && !port.fold ? 2 : 1;
  const bool lanes_are_listed = port.start && step_along(*port.start, shape.across) != 0;
  if (shape.lanes == 1 ||
      (step_along(port.address, shape.across) == adjacent && !lanes_are_listed)) {
    const bool is_plain =
        port.holds_everything() && port.parts() == 2 && port.factors.only_scales();
    return may_be_direct && is_plain ? Route::direct : Route::across;
  }
  const int64_t row_step =
      source != nullptr ? port.address.mapped : step_along(port.address, shape.axis);
  return std::abs(row_step) == adjacent ? Route::along : Route::single;
}

}  // namespace

std::vector<int64_t> Schedule::encode() const {
  std::vector<int64_t> parameters{static_cast<int64_t>(across), threads};
  parameters.insert(parameters.end(), radices.begin(), radices.end());
  return parameters;
}

Schedule Schedule::decode(const std::vector<int64_t>& parameters) {
  return {static_cast<size_t>(parameters[0]),
          static_cast<int>(parameters[1]),
          {parameters.begin() + 2, parameters.end()}};
}

Shape::Shape(const Problem& problem, const Schedule& schedule, int vector_lanes)
    : axis(problem.rank()), across(schedule.across), lanes(vector_lanes), rows(problem.length()) {
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (problem.dimensions[d].transformed) axis = d;
    tiles *= tiles_along(problem, d);
  }
  const auto& radices = schedule.radices;
  scale_needs_a_pass =
      problem.out.factors.scale != 1 && radices.size() < 2 && problem.out.factors.only_scales();
  const auto has_codelet = [&](const Port& port, bool first) {
    const int radix = first || problem.filter ? radices.front() : radices.back();
    return is_generated({port.address.part == 1, false, false}, radix);
  };
  in = route(problem.in, *this,
             !radices.empty() && has_codelet(problem.in, true) && !problem.tangles_on_load());
  out = route(problem.out, *this,
              !radices.empty() && has_codelet(problem.out, false) && !scale_needs_a_pass &&
                  !problem.tangles_on_store());
}

int64_t Shape::tiles_along(const Problem& problem, size_t dimension) const {
  const Dimension& along = problem.dimensions[dimension];
  return along.transformed ? 1 : ceil_div(along.size, dimension == across ? lanes : 1);
}

int64_t step_along(const Index& index, size_t dimension) {
  return dimension < index.steps.size() ? index.steps[dimension] : 0;
}

bool varies_only_along(const Index& index, size_t dimension) {
  for (size_t d = 0; d < index.steps.size(); ++d) {
    if (d != dimension && index.steps[d] != 0) return false;
  }
  return true;
}

}  // namespace undula::fft::cpu

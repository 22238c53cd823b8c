#include "fft/cpu/schedule.hpp"

namespace undula::fft::cpu {
namespace {

bool has_tables(const Factors& factors) {
  return !factors.lookups.empty() || !factors.twiddles.empty();
}

Route route(const Port& port, const Shape& shape, bool may_be_direct) {
  const bool renames = permutes_rows(port, shape.rows);
  if (port.permutation && !renames) return Route::single;
  const int64_t adjacent = port.imaginary == 1 ? 2 : 1;
  if (shape.lanes == 1 || step_along(port.address, shape.across) == adjacent) {
    return may_be_direct && port.holds_everything() && !has_tables(port.factors) ? Route::direct
                                                                                 : Route::across;
  }
  return step_along(port.address, shape.axis, renames) == adjacent ? Route::along : Route::single;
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
      problem.out.factors.scale != 1 && radices.size() < 2 && !has_tables(problem.out.factors);
  const auto has_codelet = [&](const Port& port, bool first) {
    const int radix = first || problem.filter ? radices.front() : radices.back();
    return is_generated({port.imaginary == 1, false, false}, radix);
  };
  in = route(problem.in, *this, !radices.empty() && has_codelet(problem.in, true));
  out = route(problem.out, *this,
              !radices.empty() && has_codelet(problem.out, false) && !scale_needs_a_pass);
}

int64_t Shape::tiles_along(const Problem& problem, size_t dimension) const {
  const auto [size, transformed] = problem.dimensions[dimension];
  return transformed ? 1 : ceil_div(size, dimension == across ? lanes : 1);
}

bool permutes_rows(const Port& port, int64_t rows) {
  return port.permutation && port.permutation->prime == rows + 1;
}

int64_t step_along(const Index& index, size_t dimension, bool permuted) {
  if (permuted) return index.mapped;
  return dimension < index.steps.size() ? index.steps[dimension] : 0;
}

}  // namespace undula::fft::cpu

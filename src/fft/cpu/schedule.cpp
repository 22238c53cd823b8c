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
    const bool is_plain = port.is_plain() && port.parts() == 2;
    return may_be_direct && is_plain ? Route::direct : Route::across;
  }
  const int64_t row_step =
      source != nullptr ? port.address.mapped : step_along(port.address, shape.axis);
  return std::abs(row_step) == adjacent ? Route::along : Route::single;
}

// Whether it is a plain real transform, as the solver "as complex" puts one.
std::optional<Turn> real_turn_for(const Problem& problem, const Shape& shape) {
  const bool to_reals = problem.out.form == Form::real;
  const Port& reals = to_reals ? problem.out : problem.in;
  const Port& half = to_reals ? problem.in : problem.out;
  if (reals.form != Form::real || !reals.is_plain() || problem.in.factors.scale != 1 ||
      half.form != Form::complex || half.address.part != 1 || shape.in != Route::along ||
      reals.address.steps[shape.axis] != 1 || half.address.steps[shape.axis] != 2) {
    return std::nullopt;
  }
  Port plain = half.bare();
  plain.factors.scale = half.factors.scale;
  hold_half_spectrum(plain, shape.axis, shape.rows, to_reals);
  if (to_reals) ignore_imaginary_ends(plain, shape.axis, shape.rows);
  if (half != plain) return std::nullopt;
  return to_reals ? Turn::to_reals : Turn::from_reals;
}

std::optional<Turn> turn_for(const Problem& problem, const Shape& shape) {
  const Port& in = problem.in;
  const Port& out = problem.out;
  const auto is_plain = [&](const Port& port) {
    return port.holds_everything() && port.parts() == 2 && port.address.steps[shape.axis] > 0;
  };
  if (problem.filter || problem.tangle || shape.out != Route::along) return std::nullopt;
  if (!is_plain(in) || !is_plain(out)) return real_turn_for(problem, shape);
  if (in.factors != Factors{} || in.address.part != 1) return std::nullopt;
  const bool writes_pairs = out.address.part == 1;
  if (shape.in == Route::along && writes_pairs && out.factors.only_scales()) return Turn::both_ways;
  Factors others = out.factors;
  if (shape.in != Route::direct || others.twiddles.size() != 1) return std::nullopt;
  const Twiddle twiddle = others.twiddles.front();
  others.twiddles.clear();
  const bool is_one_table =
      others.only_scales() &&
      twiddle.n * complex_bytes(problem.precision) <= kLargestWholeTwiddleBytes &&
      twiddle.row.steps[shape.axis] != 0 && step_along(twiddle.column, shape.across) != 0;
  if (!is_one_table) return std::nullopt;
  return writes_pairs ? Turn::into_pairs : Turn::into_parts;
}

}  // namespace

std::vector<int64_t> Schedule::encode() const {
  std::vector<int64_t> parameters{static_cast<int64_t>(across), threads, fetches_ahead ? 1 : 0};
  parameters.append_range(radices);
  return parameters;
}

Schedule Schedule::decode(const std::vector<int64_t>& parameters) {
  return {static_cast<size_t>(parameters[0]),
          static_cast<int>(parameters[1]),
          parameters[2] != 0,
          {parameters.begin() + 3, parameters.end()}};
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
  const bool is_square =
      radices.size() == 2 && radices[0] == radices[1] && radices[0] % lanes == 0 && lanes > 2;
  if (radices.size() == 1 || is_square) turn = turn_for(problem, *this);
  if (is_square) turn = turn == Turn::both_ways ? std::optional(Turn::square) : std::nullopt;
  if (turn && !is_generated(*turn, radices.front())) turn.reset();
}

int64_t Shape::tiles_along(const Problem& problem, size_t dimension) const {
  const Dimension& along = problem.dimensions[dimension];
  return along.transformed ? 1 : ceil_div(along.size, dimension == across ? lanes : 1);
}

int64_t fetch_step(const Port& port, const Shape& shape, Route route) {
  if (route == Route::single || port.is_mapped() || port.start || port.parts() == 1) return 0;
  if (route != Route::along) return std::max<int64_t>(0, step_along(port.address, shape.axis));
  // Transforms that follow one another, give or take some padding, make one stretch.
  const int64_t distance = step_along(port.address, shape.across);
  return 0 < distance && distance <= 2 * shape.rows + 4 * shape.lanes
             ? ceil_div(distance * shape.lanes, shape.rows)
             : 0;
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

#include "fft/gpu/hooks.hpp"

#include <algorithm>
#include <utility>

#include "fft/math/twiddle.hpp"
#include "fft/math/untangle.hpp"

namespace undula::fft::gpu {

using codegen::Place;

std::vector<Value> Line::point(int i) const {
  std::vector<Value> at = start;
  if (i > 0) at[dimension] = at[dimension] + i * step;
  return at;
}

bool moves_in_pairs(const Port& port) {
  const Index& address = port.address;
  const auto is_even = [](int64_t number) { return number % 2 == 0; };
  return port.parts() == 2 && port.is_aligned && port.element == Element::native &&
         address.part == 1 && is_even(address.offset) && is_even(address.mapped) &&
         std::all_of(address.steps.begin(), address.steps.end(), is_even) &&
         (!port.fold || port.form == Form::complex);
}

Value Hooks::evaluate(const Index& index, const std::vector<Value>& at, Value mapped,
                      int part) const {
  Value sum = builder_.integer(index.offset + index.part * part);
  if (mapped.present()) sum = sum + mapped * index.mapped;
  for (size_t d = 0; d < index.steps.size(); ++d) {
    if (index.steps[d] != 0) sum = sum + at[d] * index.steps[d];
  }
  return sum;
}

Value Hooks::mapping(const Port& port, const std::vector<Value>& at, Value guard, int part) {
  if (port.fold) {
    const Value out = evaluate(port.fold->out, at, {}, part);
    return minimum(out, evaluate(port.fold->back, at, {}, part));
  }
  if (!port.permutation) return {};
  const auto [entry, is_new] = permutations_.try_emplace({*port.permutation, false});
  if (is_new) entry->second = parameters_.add_integers(permutation_values(port.permutation));
  const Value source = evaluate(port.permutation->source, at) + entry->second;
  return builder_.load({parameters_.memory(Role::integers), source, guard}, 1,
                       {1, port.permutation->prime - 1})[0];
}

Value Hooks::unpermuted(const Port& port, Value position) {
  const auto [entry, is_new] = permutations_.try_emplace({port.permutation.value(), true});
  if (is_new) {
    const auto values = permutation_values(port.permutation);
    std::vector<int64_t> sources(values.size());
    for (int64_t source = 0; const int64_t value : values) sources[value - 1] = source++;
    entry->second = parameters_.add_integers(sources);
  }
  return builder_.load({parameters_.memory(Role::integers), position + entry->second}, 1,
                       {0, problem_.length() - 1})[0];
}

// The memory is left for the caller to name.
Place Hooks::place(const Port& port, const Line& line, int i, int part, Value permuted) {
  const auto at = line.point(i);
  const Value mapped = permuted.present() ? permuted : mapping(port, at, line.exists, part);
  Place where{{}, evaluate(port.address, at, mapped, part), line.exists};
  for (const Bound& bound : port.bounds) {
    where.guard = both(where.guard, evaluate(bound.index, at, mapped, part) < bound.limit);
  }
  if (port.start) {
    // Entries past the last transform are read too, and the list is padded for that.
    const Value entry = starts_ + evaluate(*port.start, at);
    const auto [known, is_new] = loaded_starts_.try_emplace(entry.id);
    if (is_new) known->second = builder_.load({parameters_.memory(Role::starts), entry}, 1)[0];
    where.index = where.index + known->second;
  }
  return where;
}

Complex Hooks::load(const Port& port, Role role, const Line& line, int i, Value permuted) {
  const Place real = parameters_.locate(role, port.element, place(port, line, i, 0, permuted));
  const Value zero = builder_.constant(parameters_.type(), 0);
  if (port.parts() == 1) return {builder_.load(real, 1)[0], zero};
  Place imaginary = port.form == Form::packed
                        ? parameters_.locate(role, port.element, place(port, line, i, 1, permuted))
                        : real;
  if (moves_in_pairs(port) && imaginary.guard.id == real.guard.id) return load_complex(real);
  if (port.form != Form::packed) imaginary.index = real.index + port.address.part;
  return {builder_.load(real, 1)[0], builder_.load(imaginary, 1)[0]};
}

void Hooks::store(const Port& port, Role role, const Line& line, int i, Complex value,
                  Value permuted) {
  const auto size_of = [&](Value a, Value b) {
    const Value square = a * a;
    return port.result == Result::power ? square + b * b : hypot(a, b);
  };
  if (port.result != Result::value) {
    const Value zero = value.re * 0;
    value = {size_of(value.re, port.form == Form::complex ? value.im : zero),
             size_of(value.im, zero)};
  }
  const Place real = parameters_.locate(role, port.element, place(port, line, i, 0, permuted));
  if (port.parts() == 1) return builder_.store(real, std::array{value.re});
  Place imaginary = port.form == Form::packed
                        ? parameters_.locate(role, port.element, place(port, line, i, 1, permuted))
                        : real;
  if (moves_in_pairs(port) && imaginary.guard.id == real.guard.id)
    return store_complex(real, value);
  if (port.form != Form::packed) imaginary.index = real.index + port.address.part;
  builder_.store(real, std::array{value.re});
  builder_.store(imaginary, std::array{value.im});
}

// A table is stored in the order in which this pass walks its input, whatever order it had.
Complex Hooks::looked_up(const Lookup& lookup, const Port& port, const Line& line, int i,
                         bool by_part) {
  const auto permutation = lookup.index.mapped != 0 ? port.permutation : std::nullopt;
  const auto [entry, is_new] = lookups_.try_emplace({lookup, permutation, by_part});
  if (is_new) {
    std::vector<size_t> order;
    std::vector<int64_t> sizes(problem_.rank());
    entry->second.steps.resize(sizes.size());
    int64_t count = 1;
    for (size_t d = problem_.rank(); d-- > 0;) {
      if (lookup.index.steps[d] == 0 && (!permutation || permutation->source.steps[d] == 0))
        continue;
      order.push_back(d);
      sizes[d] = problem_.dimensions[d].size;
      entry->second.steps[d] = 2 * std::exchange(count, count * sizes[d]);
    }
    entry->second.offset = parameters_.add_constants(count, [=] {
      const FactorValues value(lookup, permutation, by_part);
      Constants values;
      values.reserve(count);
      std::vector<int64_t> at(sizes.size());
      do {
        values.push_back(value(at));
      } while (advance(at, order, sizes));
      return values;
    });
  }
  // Points that are not in memory need no factor, and those that never are cost nothing.
  const bool is_whole = port.form != Form::packed && !port.is_mapped() && !port.start;
  const Value guard = is_whole ? place(port, line, i, 0).guard : line.exists;
  return codegen::load_complex(
      {parameters_.memory(constants_), evaluate(entry->second, line.point(i)), guard});
}

std::vector<Complex> Hooks::twiddles(const Twiddle& twiddle, const Port& port, const Line& line) {
  const auto root = [&](Value exponent) {
    const Complex value = computed_root(exponent, twiddle.n, parameters_.type());
    return twiddle.backward ? conj(value) : value;
  };
  const auto term = [&](int i) {
    const auto at = line.point(i);
    const Value mapped = mapping(port, at, line.exists, 0);
    const Value row = evaluate(twiddle.row, at, mapped);
    return root(row * evaluate(twiddle.column, at, mapped));
  };
  if (port.permutation || line.count == 1) {
    std::vector<Complex> terms(line.count);
    for (int i = 0; i < line.count; ++i) terms[i] = term(i);
    return terms;
  }
  const bool row_moves = twiddle.row.steps[line.dimension] != 0;
  const Index& moving = row_moves ? twiddle.row : twiddle.column;
  const Value fixed = evaluate(row_moves ? twiddle.column : twiddle.row, line.start);
  return geometric_sequence(line.count, term, [&](int i) {
    return root(fixed * (moving.steps[line.dimension] * line.step * i));
  });
}

void Hooks::multiply_parts(const Port& port, const Line& line, std::vector<Complex>& values) {
  const auto weigh = [](Complex& value, Complex weights) {
    value = {value.re * weights.re, value.im * weights.im};
  };
  if (const auto& operand = port.factors.operand) {
    const Port factors = port.of_operand();
    for (int i = 0; i < line.count; ++i) {
      const Complex factor = load(factors, static_cast<Role>(operand->slot), line, i);
      if (factors.form == Form::packed) {
        weigh(values[i], factor);
      } else {
        values[i] = values[i] * factor;
      }
    }
  }
  for (const Lookup& lookup : port.factors.weights) {
    for (int i = 0; i < line.count; ++i) weigh(values[i], looked_up(lookup, port, line, i, true));
  }
}

void Hooks::multiply_points(const Port& port, const Line& line, std::vector<Complex>& values) {
  for (const Lookup& lookup : port.factors.lookups) {
    for (int i = 0; i < line.count; ++i)
      values[i] = values[i] * looked_up(lookup, port, line, i, false);
  }
  for (const Twiddle& twiddle : port.factors.twiddles) {
    const auto roots = twiddles(twiddle, port, line);
    for (int i = 0; i < line.count; ++i) values[i] = values[i] * roots[i];
  }
  for (Complex& value : values) value = value * static_cast<long double>(port.factors.scale);
}

void Hooks::conjugate_way_back(const Port& port, const Line& line,
                               std::vector<Complex>& values) const {
  if (!port.fold || !port.fold->conjugates) return;
  for (int i = 0; i < line.count; ++i) {
    const Value back = evaluate(port.fold->back, line.point(i));
    values[i] = select(back < evaluate(port.fold->out, line.point(i)), conj(values[i]), values[i]);
  }
}

void Hooks::finish_load(const Port& port, const Line& line, std::vector<Complex>& values) {
  multiply_parts(port, line, values);
  for (const Index& index : port.factors.real_at) {
    for (int i = 0; i < line.count; ++i) {
      values[i].im =
          select(equal(evaluate(index, line.point(i)), 0), values[i].im * 0, values[i].im);
    }
  }
  conjugate_way_back(port, line, values);
  multiply_points(port, line, values);
}

// At -j, modulo the size, along every axis that is tangled or along every other one.
Line Hooks::reflected(Line point, bool along_tangle) const {
  for (const size_t axis : problem_.axes()) {
    if (problem_.tangle->runs_along(axis) != along_tangle) continue;
    const int64_t size = problem_.dimensions[axis].size;
    Value& j = point.start[axis];
    builder_.narrow(j, {0, size - 1});
    j = select(equal(j, 0), builder_.integer(0), -j + size);
    builder_.narrow(j, {0, size - 1});
  }
  return point;
}

Complex Hooks::load_tangled(const Port& port, const Line& point) {
  std::vector value{load(port, Role::in, point, 0)};
  finish_load(port, point, value);
  return value[0];
}

void Hooks::after_load(const Line& line, std::vector<Complex>& values) {
  finish_load(problem_.in, line, values);
  if (!problem_.tangles_on_load()) return;
  const Tangle& tangle = *problem_.tangle;
  for (int i = 0; i < line.count; ++i) {
    Line near{line.point(i), line.exists};
    Line far = reflected(near, false);
    Complex mirror = load_tangled(tangle.mirror, far);
    if (problem_.axes().size() > 1) {
      // Of the spectra at points 0 and m, only what is its own conjugate mirror image counts.
      const Value is_end = equal(evaluate(tangle.weight.index, near.start), 0);
      near.exists = far.exists = both(line.exists, is_end);
      const Value share = select(is_end, like(mirror.re, 0.5), like(mirror.re, 1));
      values[i] = (values[i] + conj(load_tangled(problem_.in, far))) * share;
      mirror = (mirror + conj(load_tangled(tangle.mirror, near))) * share;
    }
    values[i] = untangle(values[i], mirror, looked_up(tangle.weight, {}, line, i, false)).first;
  }
}

void Hooks::before_store(const Port& port, const Line& line, std::vector<Complex>& values) {
  multiply_points(port, line, values);
  conjugate_way_back(port, line, values);
  multiply_parts(port, line, values);
}

Line Hooks::middle(Line point) const {
  point.exists = both(point.exists, equal(evaluate(problem_.tangle->weight.index, point.start), 0));
  for (const size_t axis : problem_.axes()) {
    if (problem_.tangle->runs_along(axis))
      point.start[axis] = builder_.integer(problem_.dimensions[axis].size / 2);
  }
  return point;
}

std::vector<Line> Hooks::images(const Line& point, bool lacks_middle) const {
  const Line opposite = reflected({point.start, {}}, false);
  std::vector lines{reflected(opposite, true)};
  if (lacks_middle) lines.push_back(middle(problem_.backward ? Line{point.start, {}} : opposite));
  return lines;
}

void Hooks::untangle_and_store(const Line& point, const std::vector<Complex>& values) {
  const Tangle& tangle = problem_.tangle.value();
  const auto put = [&](const Port& port, Line at, Value guard, Complex value) {
    at.exists = both(at.exists, guard);
    std::vector one{value};
    before_store(port, at, one);
    store(port, Role::out, at, 0, one[0]);
  };
  const int64_t m = tangle.weight.table.size - 1;
  const Value k = evaluate(tangle.weight.index, point.start);
  const auto [near, far] =
      untangle(values[0], values[1], looked_up(tangle.weight, {}, point, 0, false));
  put(problem_.out, point, k < m / 2 + 1, near);
  put(tangle.mirror, reflected(point, false), k < (m + 1) / 2, far);
  // The weight in the middle is 1 or 0.
  if (values.size() > 2)
    put(problem_.out, middle(point), {}, problem_.backward ? values[2] : conj(values[2]));
}

void Hooks::filter(const Line& line, Value is_active, std::vector<Complex>& values) {
  const Filter& filter = problem_.filter.value();
  const Complex sum = values[0];
  before_store(filter.taps, line, values);
  conjugate_way_back(filter.taps, line, values);
  if (!filter.bypass) return;
  const Bypass& bypass = *filter.bypass;
  const Value is_zero = equal(evaluate(bypass.frequency, line.start), 0);
  const Line origin{line.start, both(both(line.exists, is_active), is_zero)};
  std::vector first{load(bypass.in, Role::bypass_in, origin, 0)};
  finish_load(bypass.in, origin, first);
  std::vector total{sum + first[0]};
  before_store(bypass.out, origin, total);
  store(bypass.out, Role::bypass_out, origin, 0, total[0]);
  values[0] = values[0] + first[0];
}

Complex Hooks::tabulated_root(Value k, int64_t count, int64_t multiple, int64_t n) {
  const codegen::Type type = parameters_.type();
  if (multiple == 0 || count == 1) return {builder_.constant(type, 1), builder_.constant(type, 0)};
  const auto [entry, is_new] = roots_.try_emplace({count, multiple, n});
  if (is_new) {
    const Table row{.size = count, .wave = {.step = multiple, .order = n}};
    entry->second = parameters_.add_constants(count, [row] { return *table_values(row); });
  }
  return codegen::load_complex({parameters_.memory(constants_), k * 2 + entry->second});
}

}  // namespace undula::fft::gpu

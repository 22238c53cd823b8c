#include "fft/gpu/hooks.hpp"

#include <utility>

#include "core/error.hpp"
#include "fft/math/twiddle.hpp"

namespace undula::fft::gpu {
namespace {

using codegen::MemoryRef;
using codegen::Place;
using codegen::Space;
using codegen::Type;

std::vector<std::byte> integer_bytes(const std::vector<int64_t>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::vector<Value> Line::point(int i) const {
  std::vector<Value> at = start;
  if (i > 0) at[dimension] = at[dimension] + i * step;
  return at;
}

Hooks::Hooks(codegen::Builder& builder, const Problem& problem, std::vector<Binding>& bindings)
    : builder_(builder),
      problem_(problem),
      bindings_(bindings),
      type_(codegen::real_type(problem.precision)) {
  if (problem.filter) filter_port_.factors = problem.filter->factors;
  if (problem.has_bypass()) {
    bypass_in_ = array(Binding::Role::bypass_in, "bypass_in");
    bypass_out_ = array(Binding::Role::bypass_out, "bypass_out");
  }
}

MemoryRef Hooks::array(Binding::Role role, const std::string& name) {
  bindings_.push_back({role});
  return builder_.memory(name, Space::global, type_);
}

MemoryRef Hooks::constants(Type type, std::function<std::vector<std::byte>()> contents) {
  bindings_.push_back({Binding::Role::constants, std::move(contents)});
  const MemoryRef table =
      builder_.memory(fmt::format("table{}", bindings_.size()), Space::table, type);
  binding_of_[table.slot] = static_cast<int>(bindings_.size()) - 1;
  return table;
}

MemoryRef Hooks::current(MemoryRef table) {
  if (!is_on_way_back_) return table;
  const auto [entry, is_new] = renamed_.try_emplace(table.slot);
  if (is_new) {
    entry->second = constants(type_, {});
    bindings_.back().same_as = binding_of_[table.slot];
  }
  return entry->second;
}

Value Hooks::evaluate(const Index& index, const std::vector<Value>& at, Value permuted) const {
  Value sum = permuted.present() ? permuted * index.mapped : builder_.integer(0);
  for (size_t d = 0; d < index.steps.size(); ++d) {
    if (index.steps[d] != 0) sum = sum + at[d] * index.steps[d];
  }
  return sum;
}

Value Hooks::permute(const Port& port, const std::vector<Value>& at, Value guard) {
  if (!port.permutation) return {};
  MemoryRef& table = permutations_[{&port, false}];
  if (table.slot == codegen::kAbsent) {
    table = constants(Type::integer, [permutation = port.permutation] {
      return integer_bytes(permutation_values(permutation));
    });
  }
  return builder_.load({table, evaluate(port.permutation->source, at, {}), guard}, 1,
                       {1, port.permutation->prime - 1})[0];
}

Value Hooks::unpermuted(const Port& port, Value position) {
  MemoryRef& table = permutations_[{&port, true}];
  if (table.slot == codegen::kAbsent) {
    table = constants(Type::integer, [permutation = port.permutation] {
      const auto values = permutation_values(permutation);
      std::vector<int64_t> sources(values.size());
      for (int64_t source = 0; const int64_t value : values) sources[value - 1] = source++;
      return integer_bytes(sources);
    });
  }
  return builder_.load({table, position}, 1, {0, problem_.length() - 1})[0];
}

Place Hooks::place(const Port& port, MemoryRef memory, const Line& line, int i, Value permuted) {
  const auto at = line.point(i);
  if (!permuted.present()) permuted = permute(port, at, line.exists);
  Value guard = line.exists;
  for (const Bound& bound : port.bounds) {
    guard = both(guard, evaluate(bound.index, at, permuted) < bound.limit);
  }
  return {memory, evaluate(port.address, at, permuted), guard};
}

Complex Hooks::load(const Port& port, MemoryRef memory, const Line& line, int i, Value permuted) {
  ensure(port.imaginary == 1, "points on a GPU are interleaved");
  return load_complex(place(port, memory, line, i, permuted));
}

void Hooks::store(const Port& port, MemoryRef memory, const Line& line, int i, Complex value,
                  Value permuted) {
  ensure(port.imaginary == 1, "points on a GPU are interleaved");
  store_complex(place(port, memory, line, i, permuted), value);
}

// A table is stored in the order in which this pass walks its input, whatever order it had.
const Hooks::Constant& Hooks::laid_out(const Lookup& lookup) {
  const auto [entry, is_new] = lookups_.try_emplace(lookup);
  if (!is_new) return entry->second;
  ensure(lookup.index.mapped == 0, "tables are not permuted");
  std::vector<size_t> order;
  std::vector<int64_t> sizes(problem_.rank());
  Index index{sizes};
  int64_t step = 2;
  for (size_t d = problem_.rank(); d-- > 0;) {
    if (lookup.index.steps[d] == 0) continue;
    order.push_back(d);
    sizes[d] = problem_.dimensions[d].size;
    index.steps[d] = std::exchange(step, step * sizes[d]);
  }
  const auto contents = [=, precision = problem_.precision] {
    const FactorValues value(lookup, std::nullopt);
    Constants values;
    values.reserve(step / 2);
    std::vector<int64_t> at(sizes.size());
    do {
      values.push_back(value(at));
    } while (advance(at, order, sizes));
    return to_bytes(values, precision);
  };
  return entry->second = {constants(type_, contents), index};
}

std::vector<Complex> Hooks::twiddles(const Twiddle& twiddle, const Port& port, const Line& line) {
  const auto root = [&](Value exponent) {
    const Complex value = computed_root(exponent, twiddle.n, type_);
    return twiddle.backward ? conj(value) : value;
  };
  const auto term = [&](int i) {
    const auto at = line.point(i);
    const Value permuted = permute(port, at, line.exists);
    const Value row = evaluate(twiddle.row, at, permuted);
    return root(row * evaluate(twiddle.column, at, permuted));
  };
  if (port.permutation || line.count == 1) {
    std::vector<Complex> terms(line.count);
    for (int i = 0; i < line.count; ++i) terms[i] = term(i);
    return terms;
  }
  const bool row_moves = twiddle.row.steps[line.dimension] != 0;
  const Index& moving = row_moves ? twiddle.row : twiddle.column;
  const Value fixed = evaluate(row_moves ? twiddle.column : twiddle.row, line.start, {});
  return geometric_sequence(line.count, term, [&](int i) {
    return root(fixed * (moving.steps[line.dimension] * line.step * i));
  });
}

void Hooks::multiply(const Port& port, const Line& line, std::vector<Complex>& values) {
  for (const Lookup& lookup : port.factors.lookups) {
    const Constant& table = laid_out(lookup);
    for (int i = 0; i < line.count; ++i) {
      // Points that are not in memory need no factor, and those that never are cost nothing.
      const Value guard = place(port, {}, line, i, {}).guard;
      const Value index = evaluate(table.index, line.point(i), {});
      values[i] = values[i] * codegen::load_complex({current(table.memory), index, guard});
    }
  }
  for (const Twiddle& twiddle : port.factors.twiddles) {
    const auto roots = twiddles(twiddle, port, line);
    for (int i = 0; i < line.count; ++i) values[i] = values[i] * roots[i];
  }
  for (Complex& value : values) value = value * static_cast<long double>(port.factors.scale);
}

void Hooks::filter(const Line& line, Value is_active, std::vector<Complex>& values) {
  const Complex sum = values[0];
  multiply(filter_port_, line, values);
  if (!problem_.has_bypass()) return;
  const Bypass& bypass = *problem_.filter->bypass;
  const Value is_zero = equal(evaluate(bypass.frequency, line.start, {}), 0);
  const Line origin{line.start, both(both(line.exists, is_active), is_zero)};
  std::vector first{load(bypass.in, bypass_in_, origin, 0)};
  multiply(bypass.in, origin, first);
  std::vector total{sum + first[0]};
  multiply(bypass.out, origin, total);
  store(bypass.out, bypass_out_, origin, 0, total[0]);
  values[0] = values[0] + first[0];
}

Complex Hooks::tabulated_root(Value k, int64_t count, int64_t multiple, int64_t n) {
  if (multiple == 0 || count == 1)
    return {builder_.constant(type_, 1), builder_.constant(type_, 0)};
  if (!root_rows_) {
    root_rows_ = std::make_shared<std::vector<std::array<int64_t, 3>>>();
    roots_memory_ = constants(type_, [rows = root_rows_, precision = problem_.precision] {
      Constants values;
      for (const auto& [length, step, order] : *rows) {
        const UnitRoots roots(order);
        for (int64_t i = 0; i < length; ++i) values.push_back(roots(i * step));
      }
      return to_bytes(values, precision);
    });
  }
  const std::array wanted{count, multiple, n};
  int64_t offset = 0;
  auto row = root_rows_->begin();
  for (; row != root_rows_->end() && *row != wanted; ++row) offset += row->front();
  if (row == root_rows_->end()) root_rows_->push_back(wanted);
  return codegen::load_complex({current(roots_memory_), (k + offset) * 2});
}

}  // namespace undula::fft::gpu

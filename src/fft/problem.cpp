#include "fft/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace undula::fft {
namespace {

// These serve both constant and changeable problems.
void visit_factors(auto& factors, const auto& visit) {
  for (auto& lookup : factors.lookups) visit(lookup.index);
  for (auto& twiddle : factors.twiddles) {
    visit(twiddle.row);
    visit(twiddle.column);
  }
}

void visit_hooks(auto& port, const auto& visit) {
  for (auto& bound : port.bounds) visit(bound.index);
  visit_factors(port.factors, visit);
  if (port.permutation) visit(port.permutation->source);
}

void visit_filter(auto& filter, const auto& visit) {
  visit_factors(filter.factors, visit);
  if (!filter.bypass) return;
  visit(filter.bypass->frequency);
  visit_hooks(filter.bypass->in, visit);
  visit_hooks(filter.bypass->out, visit);
}

void keep_dimensions(Problem& problem, const std::vector<size_t>& order) {
  const auto pick = [&](auto& list) {
    const auto old = list;
    list.resize(order.size());
    for (size_t i = 0; i < order.size(); ++i) list[i] = old[order[i]];
  };
  pick(problem.dimensions);
  problem.for_each_index([&](Index& index, Domain) { pick(index.steps); });
}

}  // namespace

Index Index::along(size_t dimension, size_t rank, int64_t step) {
  Index index{std::vector<int64_t>(rank)};
  index.steps[dimension] = step;
  return index;
}

int64_t Index::at(std::span<const int64_t> coordinates, int64_t permuted) const {
  return std::inner_product(steps.begin(), steps.end(), coordinates.begin(), mapped * permuted);
}

int64_t Port::pitch(size_t dimension) const {
  const int64_t permuted = permutation ? address.mapped * permutation->source.steps[dimension] : 0;
  return std::abs(address.steps[dimension] + permuted);
}

std::vector<size_t> Problem::axes() const {
  std::vector<size_t> found;
  for (size_t d = 0; d < rank(); ++d) {
    if (dimensions[d].transformed) found.push_back(d);
  }
  return found;
}

int64_t Problem::length() const {
  int64_t product = 1;
  for (const Dimension& d : dimensions) product *= d.transformed ? d.size : 1;
  return product;
}

int64_t Problem::points() const {
  int64_t product = 1;
  for (const Dimension& d : dimensions) product *= d.size;
  return product;
}

bool Problem::hooks_depend_on(size_t dimension) const {
  bool found = false;
  const auto check = [&](const Index& index) { found = found || index.steps[dimension] != 0; };
  visit_hooks(in, check);
  visit_hooks(out, check);
  if (filter) visit_filter(*filter, check);
  return found;
}

void Problem::for_each_index(const std::function<void(Index&, Domain)>& visit) {
  const auto in_domain = [&](Domain domain) {
    return [&visit, domain](Index& index) { visit(index, domain); };
  };
  visit(in.address, Domain::time);
  visit_hooks(in, in_domain(Domain::time));
  visit(out.address, output_domain());
  visit_hooks(out, in_domain(output_domain()));
  if (filter) visit_filter(*filter, in_domain(Domain::frequency));
  if (has_bypass()) {
    visit(filter->bypass->in.address, Domain::frequency);
    visit(filter->bypass->out.address, Domain::frequency);
  }
}

Problem dense_problem(Precision precision, std::vector<Dimension> dimensions) {
  Index address{std::vector<int64_t>(dimensions.size())};
  int64_t step = 2;
  for (size_t d = dimensions.size(); d-- > 0; step *= dimensions[d].size) address.steps[d] = step;
  return {.precision = precision,
          .dimensions = std::move(dimensions),
          .in = {address},
          .out = {address}};
}

Problem split_axis(Problem problem, size_t axis, int64_t n1) {
  const int64_t n2 = problem.dimensions[axis].size / n1;
  const auto after = static_cast<std::ptrdiff_t>(axis + 1);
  problem.dimensions[axis].size = n1;
  problem.dimensions.insert(problem.dimensions.begin() + after, {n2, true});
  problem.for_each_index([&](Index& index, Domain domain) {
    const int64_t step = index.steps[axis];
    index.steps[axis] = domain == Domain::time ? step * n2 : step;
    index.steps.insert(index.steps.begin() + after, domain == Domain::time ? step : step * n1);
  });
  return problem;
}

Problem normalized(Problem problem) {
  auto& dimensions = problem.dimensions;
  std::vector<size_t> order;
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (dimensions[d].size > 1) order.push_back(d);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return problem.in.pitch(a) > problem.in.pitch(b); });
  for (size_t i = order.size(); i-- > 1;) {
    const size_t outer = order[i - 1];
    const size_t inner = order[i];
    bool runs_on = !dimensions[outer].transformed && !dimensions[inner].transformed;
    problem.for_each_index([&](const Index& index, Domain) {
      runs_on = runs_on && index.steps[outer] == index.steps[inner] * dimensions[inner].size;
    });
    if (!runs_on) continue;
    dimensions[inner].size *= dimensions[outer].size;
    order.erase(order.begin() + static_cast<std::ptrdiff_t>(i - 1));
  }
  keep_dimensions(problem, order);
  return problem;
}

Extent extent(const Problem& problem, const Port& port) {
  Extent reach{0, port.imaginary + 1};
  for (size_t d = 0; d < problem.rank(); ++d) {
    const int64_t span = checked_multiply(port.address.steps[d], problem.dimensions[d].size - 1);
    int64_t& end = span < 0 ? reach.low : reach.high;
    end = checked_add(end, span);
  }
  return reach;
}

std::string describe(const Problem& problem) {
  std::vector<std::string> sizes;
  for (const Dimension& d : problem.dimensions) {
    sizes.push_back(fmt::format(fmt::runtime(d.transformed ? "[{}]" : "{}"), d.size));
  }
  if (sizes.empty()) sizes.emplace_back("1");
  return fmt::format("{}{}{}{}", fmt::join(sizes, " x "), problem.filter ? " convolution" : "",
                     problem.backward ? " backward" : "", problem.in_place ? " in place" : "");
}

}  // namespace undula::fft

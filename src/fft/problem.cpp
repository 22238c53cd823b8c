#include "fft/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace undula::fft {
namespace {

// Calls visit(port, domain) on every port of a problem, which may be constant.
void visit_ports(auto& problem, const auto& visit) {
  visit(problem.in, Domain::time);
  visit(problem.out, problem.output_domain());
  if (problem.filter) visit(problem.filter->taps, Domain::frequency);
  if (problem.has_bypass()) {
    visit(problem.filter->bypass->in, Domain::frequency);
    visit(problem.filter->bypass->out, Domain::frequency);
  }
  if (problem.tangle)
    visit(problem.tangle->mirror, problem.tangle->on_load ? Domain::time : Domain::frequency);
}

// The same for the indices that belong to no port.
void visit_loose_indices(auto& problem, const auto& visit) {
  if (problem.has_bypass()) visit(problem.filter->bypass->frequency, Domain::frequency);
  if (problem.tangle)
    visit(problem.tangle->weight.index, problem.tangle->on_load ? Domain::time : Domain::frequency);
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

int64_t Problem::chunks() const {
  int64_t product = 1;
  for (const Dimension& d : dimensions) product *= d.counts_chunks ? d.size : 1;
  return product;
}

int64_t Problem::bytes() const {
  return points() * (is_complex() ? complex_bytes(precision) : real_bytes(precision));
}

bool Problem::is_complex() const {
  return std::all_of(dimensions.begin(), dimensions.end(),
                     [](const auto& d) { return d.kind == Kind::complex; });
}

bool Problem::hooks_depend_on(size_t dimension) const {
  bool found = false;
  const auto check = [&](const Index& index, Domain /*domain*/ = {}) {
    found = found || index.steps[dimension] != 0;
  };
  visit_ports(*this, [&](const Port& port, Domain) { visit_hooks(port, check); });
  visit_loose_indices(*this, check);
  return found;
}

void Problem::for_each_port(const std::function<void(Port&)>& visit) {
  visit_ports(*this, [&](Port& port, Domain) { visit(port); });
}

void Problem::for_each_index(const std::function<void(Index&, Domain)>& visit) {
  visit_ports(*this, [&](Port& port, Domain domain) {
    visit_indices(port, [&](Index& index) { visit(index, domain); });
  });
  visit_loose_indices(*this, visit);
}

Problem dense_problem(Precision precision, std::vector<Dimension> dimensions) {
  Index address{.steps = SmallVector(dimensions.size()), .part = 1};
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
    index.steps.insert(axis + 1, domain == Domain::time ? step : step * n1);
  });
  return problem;
}

Problem split_batch(Problem problem, size_t dimension, int64_t size) {
  const auto after = static_cast<std::ptrdiff_t>(dimension + 1);
  problem.dimensions[dimension].size /= size;
  problem.dimensions.insert(problem.dimensions.begin() + after, {size});
  problem.for_each_index([&](Index& index, Domain) {
    index.steps.insert(dimension + 1, index.steps[dimension]);
    index.steps[dimension] *= size;
  });
  return problem;
}

Problem normalized(Problem problem) {
  auto& dimensions = problem.dimensions;
  std::vector<size_t> order;
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (dimensions[d].size > 1 || dimensions[d].kind != Kind::complex) order.push_back(d);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) {  // Those that count chunks keep their order, so that
                                              // all passes number the chunks alike.
                     if (dimensions[a].counts_chunks || dimensions[b].counts_chunks)
                       return !dimensions[b].counts_chunks;
                     return problem.in.pitch(a) > problem.in.pitch(b);
                   });
  for (size_t i = order.size(); i-- > 1;) {
    const size_t outer = order[i - 1];
    const size_t inner = order[i];
    bool runs_on = !dimensions[outer].transformed && !dimensions[inner].transformed &&
                   dimensions[outer].counts_chunks == dimensions[inner].counts_chunks;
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

Extent extent(const Index& index, std::span<const Dimension> dimensions) {
  Extent reach{index.offset, index.offset + 1};
  const auto stretch = [&](int64_t span) {
    int64_t& end = span < 0 ? reach.low : reach.high;
    end = checked_add(end, span);
  };
  stretch(index.part);
  for (size_t d = 0; d < dimensions.size(); ++d)
    stretch(checked_multiply(index.steps[d], dimensions[d].size - 1));
  return reach;
}

std::string describe(const Problem& problem) {
  constexpr std::array kKinds{"",      "r2c ",  "c2r ",  "dct1 ", "dct2 ", "dct3 ", "dct4 ",
                              "dst1 ", "dst2 ", "dst3 ", "dst4 ", "dht ",  "r2hc ", "hc2r "};
  std::vector<std::string> sizes;
  for (const Dimension& d : problem.dimensions) {
    sizes.push_back(d.transformed
                        ? fmt::format("[{}{}]", kKinds.at(static_cast<size_t>(d.kind)), d.size)
                        : std::to_string(d.size));
  }
  if (sizes.empty()) sizes.emplace_back("1");
  return fmt::format("{}{}{}{}{}", fmt::join(sizes, " x "), problem.tangle ? " untangling" : "",
                     problem.filter ? " convolution" : "", problem.backward ? " backward" : "",
                     problem.in_place ? " in place" : "");
}

}  // namespace undula::fft

#pragma once

#include <compare>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <undula/precision.hpp>
#include <vector>

#include "core/integers.hpp"

// A transform and everything fused to it, as plain data. Whatever depends on position, an address
// or a hook, does so through an Index. A solver can therefore split, merge and drop dimensions
// without knowing what the hooks do.
namespace undula::fft {

struct Dimension {
  int64_t size = 1;
  bool transformed = false;  // Otherwise it counts separate transforms.
  auto operator<=>(const Dimension&) const = default;
};

// sum of steps[d] * coordinate[d], plus `mapped` times the value of the port's permutation.
struct Index {
  std::vector<int64_t> steps;
  int64_t mapped = 0;

  static Index along(size_t dimension, size_t rank, int64_t step = 1);
  int64_t at(std::span<const int64_t> coordinates, int64_t permuted = 0) const;
  auto operator<=>(const Index&) const = default;
};

enum class TableKind { chirp, chirp_spectrum, rader_spectrum };

// Names constants that tables.hpp computes.
struct Table {
  TableKind kind = TableKind::chirp;
  int64_t length = 1;  // Of the transform that it serves.
  int64_t padded = 1;  // Of that transform's convolution.
  bool backward = false;
  auto operator<=>(const Table&) const = default;
};

struct Lookup {
  Table table;
  Index index;
  auto operator<=>(const Lookup&) const = default;
};

// exp(-2 pi i row column / n), or its conjugate. No dimension is part of both indices.
struct Twiddle {
  int64_t n = 1;
  Index row, column;
  bool backward = false;
  auto operator<=>(const Twiddle&) const = default;
};

// What each point is multiplied by.
struct Factors {
  double scale = 1;
  std::vector<Lookup> lookups{};
  std::vector<Twiddle> twiddles{};
  auto operator<=>(const Factors&) const = default;
};

// Points whose index reaches the limit are not in memory: they load as zero and are not stored.
struct Bound {
  Index index;
  int64_t limit = 0;
  auto operator<=>(const Bound&) const = default;
};

// g^source or g^-source modulo a prime, for the generator g of core/integers.hpp.
struct Permutation {
  int64_t prime = 2;
  bool reciprocal = false;
  Index source;
  auto operator<=>(const Permutation&) const = default;
};

// How points come from memory or go to it. Addresses count real numbers.
struct Port {
  Index address;
  int64_t imaginary = 1;  // How far the imaginary part lies after the real part.
  std::vector<Bound> bounds{};
  Factors factors{};
  std::optional<Permutation> permutation{};

  // How far apart in memory neighbours along a dimension are, taken before any permutation.
  int64_t pitch(size_t dimension) const;
  // Whether it has a place for every point, in plain order.
  bool holds_everything() const { return bounds.empty() && !permutation; }
  auto operator<=>(const Port&) const = default;
};

// Rader's algorithm leaves x[0] and X[0] out of its convolution. They join where `frequency` is
// zero: X[0] is x[0] plus the spectrum before the filter, and x[0] is added after the filter.
struct Bypass {
  Port in, out;
  Index frequency;
  auto operator<=>(const Bypass&) const = default;
};

struct Filter {
  Factors factors;
  std::optional<Bypass> bypass{};
  auto operator<=>(const Filter&) const = default;
};

// Whether an index is read before the forward transform or after it.
enum class Domain { time, frequency };

struct Problem {
  Precision precision = Precision::float32;
  bool backward = false;
  bool in_place = false;
  int threads = 1;  // That a CPU may use.
  std::vector<Dimension> dimensions;
  Port in, out;
  // With a filter the problem is a convolution: forward, the filter, then backward.
  std::optional<Filter> filter{};

  size_t rank() const { return dimensions.size(); }
  std::vector<size_t> axes() const;
  int64_t length() const;  // The points of one transform.
  int64_t points() const;
  int64_t bytes() const { return points() * complex_bytes(precision); }
  Domain output_domain() const { return filter ? Domain::time : Domain::frequency; }
  bool has_bypass() const { return filter && filter->bypass; }
  // Whether anything but an address varies along a dimension.
  bool hooks_depend_on(size_t dimension) const;

  void for_each_index(const std::function<void(Index&, Domain)>& visit);
  auto operator<=>(const Problem&) const = default;
};

// A contiguous, row-major problem.
Problem dense_problem(Precision precision, std::vector<Dimension> dimensions);

// Makes an axis of n = n1 n2 points into two, with time n2 i1 + i2 and frequency k1 + n1 k2.
Problem split_axis(Problem problem, size_t axis, int64_t n1);

// Drops dimensions of size 1, orders the rest from slowest to fastest in the input, and merges
// batch dimensions that run on from one another.
Problem normalized(Problem problem);

// The lowest address of a port without a permutation, and one past its highest.
struct Extent {
  int64_t low, high;
};
Extent extent(const Problem& problem, const Port& port);

// One line, such as "8 x [1024] backward". Transformed dimensions stand in brackets.
std::string describe(const Problem& problem);

}  // namespace undula::fft

#pragma once

#include <functional>
#include <span>
#include <string>

#include "fft/port.hpp"

// A transform and everything fused to it, as plain data.
namespace undula::fft {

struct Dimension {
  int64_t size = 1;          // For a real transform, on its real side.
  bool transformed = false;  // Otherwise it counts separate transforms.
  Kind kind = Kind::complex;
  int number = 0;              // Of the caller's axis.
  bool counts_chunks = false;  // Of a pipeline. Scratch holds one chunk, and no tile spans two.

  bool is_half_spectrum() const {
    return kind == Kind::real_to_complex || kind == Kind::complex_to_real;
  }
  int64_t spectrum_size() const { return is_half_spectrum() ? size / 2 + 1 : size; }
  auto operator<=>(const Dimension&) const = default;
};

// Rader's algorithm leaves x[0] and X[0] out of its convolution. They join where `frequency` is
// zero: X[0] is x[0] plus the spectrum before the filter, and x[0] is added after the filter.
struct Bypass {
  Port in, out;
  Index frequency;
  auto operator<=>(const Bypass&) const = default;
};

struct Filter {
  Port taps;  // Only its factors and their bounds count.
  std::optional<Bypass> bypass{};
  auto operator<=>(const Filter&) const = default;
};

// A real transform of length 2 m is a complex one of length m whose spectrum is tangled: point k
// mixes with point m - k, by math/untangle.hpp, and with point -j along any other axis.
struct Tangle {
  bool on_load = false;  // Otherwise on store, where the axis must be whole in one tile.
  Port mirror;           // The input or the output, seen backwards from point m.
  Lookup weight;

  bool runs_along(size_t dimension) const { return weight.index.steps[dimension] != 0; }
  auto operator<=>(const Tangle&) const = default;
};

// The launch that a GPU pass must fit, where it is one branch of a kernel that has others.
struct Sharing {
  int threads = 0;
  int resident = 0;
  bool is_piped = false;  // Whether the branches pass points on to one another through the cache.
  auto operator<=>(const Sharing&) const = default;
};

// Whether an index is read before the forward transform or after it.
enum class Domain { time, frequency };

struct Problem {
  Precision precision = Precision::float32;
  bool backward = false;
  bool in_place = false;
  bool orthogonal = false;  // As in Transform.
  int threads = 1;          // That a CPU may use.
  std::vector<Dimension> dimensions;
  Port in, out;
  // With a filter the problem is a convolution: forward, the filter, then backward.
  std::optional<Filter> filter{};
  std::optional<Tangle> tangle{};
  std::optional<Sharing> sharing{};

  size_t rank() const { return dimensions.size(); }
  std::vector<size_t> axes() const;
  int64_t length() const;  // The points of one transform.
  int64_t points() const;
  int64_t bytes() const;  // Of its points, in the working precision.
  Domain output_domain() const { return filter ? Domain::time : Domain::frequency; }
  bool is_piped() const { return sharing && sharing->is_piped; }
  int64_t chunks() const;
  bool has_bypass() const { return filter && filter->bypass; }
  bool tangles_on_load() const { return tangle && tangle->on_load; }
  bool tangles_on_store() const { return tangle && !tangle->on_load; }
  // Targets take only such problems. Solvers turn the others into them.
  bool is_complex() const;
  // Whether anything but an address varies along a dimension.
  bool hooks_depend_on(size_t dimension) const;

  void for_each_port(const std::function<void(Port&)>& visit);
  void for_each_index(const std::function<void(Index&, Domain)>& visit);
  auto operator<=>(const Problem&) const = default;
};

// A contiguous, row-major problem of complex numbers.
Problem dense_problem(Precision precision, std::vector<Dimension> dimensions);

// Makes an axis of n = n1 n2 points into two, with time n2 i1 + i2 and frequency k1 + n1 k2.
Problem split_axis(Problem problem, size_t axis, int64_t n1);

// Makes a batch dimension into two, of which the second has `size` neighbours.
Problem split_batch(Problem problem, size_t dimension, int64_t size);

// Drops dimensions of size 1, orders the rest from slowest to fastest in the input, and merges
// batch dimensions that run on from one another.
Problem normalized(Problem problem);

// The lowest value that an index without a mapping takes, and one past its highest.
struct Extent {
  int64_t low, high;
};
Extent extent(const Index& index, std::span<const Dimension> dimensions);

// One line, such as "8 x [1024] backward". Transformed dimensions stand in brackets.
std::string describe(const Problem& problem);

}  // namespace undula::fft

#pragma once

#include <compare>
#include <optional>
#include <span>
#include <undula/transform.hpp>
#include <vector>

#include "core/integers.hpp"
#include "core/small_vector.hpp"

// How points come from memory or go to it. Whatever depends on position, an address or a hook, does
// so through an Index. A solver can therefore split, merge and drop dimensions without knowing what
// the hooks do.
namespace undula::fft {

// offset + sum of steps[d] * coordinate[d], plus `mapped` times the value of the port's permutation
// or fold, plus `part` for an imaginary part.
struct Index {
  SmallVector steps;
  int64_t mapped = 0;
  int64_t part = 0;
  int64_t offset = 0;

  static Index along(size_t dimension, size_t rank, int64_t step = 1, int64_t offset = 0,
                     int64_t part = 0);
  int64_t at(std::span<const int64_t> coordinates, int64_t mapping = 0, int which_part = 0) const;
  auto operator<=>(const Index&) const = default;
};

enum class TableKind { wave, chirp, chirp_spectrum, rader_spectrum };

// constant + gain * exp(-2 pi i (first + step j) / order), then negated from `flip` on, and
// multiplied by `edge` wherever `period` divides j.
struct Wave {
  long double constant = 0;
  long double gain = 1;
  int64_t first = 0, step = 0, order = 1;
  int64_t flip = -1;
  long double edge = 1;
  int64_t period = 0;  // With none, the only edge is at 0.
  auto operator<=>(const Wave&) const = default;
};

// Names constants that tables.hpp computes.
struct Table {
  TableKind kind = TableKind::wave;
  int64_t length = 1;  // Of the transform that it serves.
  int64_t size = 1;
  bool backward = false;  // Whether it is the conjugate.
  Wave wave{};
  auto operator<=>(const Table&) const = default;
};

struct Lookup {
  Table table;
  Index index;
  auto operator<=>(const Lookup&) const = default;

  static Lookup of_wave(const Wave& wave, int64_t size, Index index, bool backward = false) {
    return {{TableKind::wave, size, size, backward, wave}, std::move(index)};
  }
};

// exp(-2 pi i row column / n), or its conjugate. No dimension is part of both indices.
struct Twiddle {
  int64_t n = 1;
  Index row, column;
  bool backward = false;
  auto operator<=>(const Twiddle&) const = default;
};

// The caller's arrays beside the input and the output.
enum class Slot { input_multiplier, output_multiplier, spectrum, starts };
inline constexpr size_t kSlots = 4;

// One of those arrays as a factor. It has numbers only where its port does.
struct Operand {
  Slot slot;
  bool is_complex;
  Index address;
  auto operator<=>(const Operand&) const = default;
};

// What each point is multiplied by. A load goes down this list, and a store up it.
struct Factors {
  std::optional<Operand> operand{};
  std::vector<Lookup> weights{};  // Real, and looked up for each part.
  std::vector<Index> real_at{};   // Where one of these is zero, a load drops the imaginary part.
  std::vector<Lookup> lookups{};
  std::vector<Twiddle> twiddles{};
  double scale = 1;

  bool only_scales() const {
    return !operand && weights.empty() && real_at.empty() && lookups.empty() && twiddles.empty();
  }
  auto operator<=>(const Factors&) const = default;
};

// Numbers whose index reaches the limit are not in memory: they load as zero and are not stored.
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

// The lesser of two indices: a walk out along an axis and back again.
struct Fold {
  Index out, back;
  bool conjugates = false;  // On the way back, as in the spectrum of a real signal.
  auto operator<=>(const Fold&) const = default;
};

enum class Form {
  complex,
  real,    // There is no imaginary part: it loads as zero and is not stored.
  packed,  // The two parts of a point are two real numbers that have nothing to do with each other.
};

// Addresses count real numbers.
struct Port {
  Index address;
  Form form = Form::complex;
  Element element = Element::native;
  Result result = Result::value;
  bool is_aligned = true;  // Whether the array starts at a multiple of two real numbers.
  std::vector<Bound> bounds{};
  Factors factors{};
  std::optional<Permutation> permutation{};  // At most one of these two.
  std::optional<Fold> fold{};
  // Adds an entry of Slot::starts to the address, which is even.
  std::optional<Index> start{};

  // How far apart in memory neighbours along a dimension are, taken before any permutation.
  int64_t pitch(size_t dimension) const;
  bool is_mapped() const { return permutation || fold; }
  // How many real numbers a point has in memory.
  int parts() const {
    return form == Form::real || (form == Form::complex && result != Result::value) ? 1 : 2;
  }
  // Whether it has a place for every number, in plain order and in full precision.
  bool holds_everything() const {
    return bounds.empty() && !is_mapped() && !start && element == Element::native &&
           result == Result::value;
  }
  // The same, with at most a scale on the way.
  bool is_plain() const { return holds_everything() && factors.only_scales(); }
  // Only the places, with nothing done on the way.
  Port bare() const { return {.address = address, .form = form, .is_aligned = is_aligned}; }
  // The same places in an operand.
  Port of_operand() const;
  auto operator<=>(const Port&) const = default;
};

// Calls visit(index) on every index of a port but its address. The port may be constant.
void visit_hooks(auto& port, const auto& visit) {
  auto& factors = port.factors;
  for (auto& bound : port.bounds) visit(bound.index);
  if (factors.operand) visit(factors.operand->address);
  for (auto& lookup : factors.weights) visit(lookup.index);
  for (auto& index : factors.real_at) visit(index);
  for (auto& lookup : factors.lookups) visit(lookup.index);
  for (auto& twiddle : factors.twiddles) {
    visit(twiddle.row);
    visit(twiddle.column);
  }
  if (port.permutation) visit(port.permutation->source);
  if (port.fold) {
    visit(port.fold->out);
    visit(port.fold->back);
  }
  if (port.start) visit(*port.start);
}

void visit_indices(auto& port, const auto& visit) {
  visit(port.address);
  visit_hooks(port, visit);
}

// These change the coordinate i at which a port is used along a dimension: to first + step i, ...
Port resampled(Port port, size_t dimension, int64_t first, int64_t step);
// ... to 2 i for a real part and 2 i + 1 for an imaginary one, ...
Port packed(Port port, size_t dimension);
// ... and to the value of a mapping that is still to be given.
Port redirected(Port port, size_t dimension);

// Of a real signal's spectrum, the port holds points 0 to n / 2. If they are read, they stand for
// their mirror images too.
void hold_half_spectrum(Port& port, size_t dimension, int64_t n, bool is_read);
// Point 0 of such a spectrum is real, and so is point n / 2.
void ignore_imaginary_ends(Port& port, size_t dimension, int64_t n);
void ignore_imaginary_part(Port& port, Index where_zero);

}  // namespace undula::fft

#include "fft/transform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::fft {
namespace {

constexpr int kMostThreads = 1024;
// Threads that have gone to sleep take longer to wake than less than this takes on one.
constexpr int64_t kLeastBytesForThreads = 256 << 10;
// Solvers may work in sizes up to this many times the data without further checks.
constexpr int64_t kHeadroom = 1024;

bool is_real_to_real(Kind kind) { return kind >= Kind::dct1; }

Kind inverse_of(Kind kind) {
  for (const auto& [a, b] : {std::pair{Kind::dct2, Kind::dct3},
                             {Kind::dst2, Kind::dst3},
                             {Kind::real_to_halfcomplex, Kind::halfcomplex_to_real}}) {
    if (kind == a || kind == b) return kind == a ? b : a;
  }
  return kind;
}

// What a transform followed by its inverse multiplies by.
int64_t period(const Dimension& axis) {
  if (axis.kind == Kind::dct1 || axis.kind == Kind::dst1)
    return 2 * (axis.size + (axis.kind == Kind::dct1 ? -1 : 1));
  return axis.kind >= Kind::dct2 && axis.kind <= Kind::dst4 ? 2 * axis.size : axis.size;
}

std::vector<Dimension> dimensions_of(const Transform& transform) {
  const auto& shape = transform.shape;
  const int rank = static_cast<int>(shape.size());
  require(rank <= kMaxRank, "an array of {} dimensions is past the limit of {}", rank, kMaxRank);
  std::vector<Dimension> dimensions;
  std::vector<int> axes;
  for (const int64_t size : shape) {
    require(size >= 0, "shape ({}) has a negative size", fmt::join(shape, ", "));
    require(size > 0, "the array is empty: its shape is ({})", fmt::join(shape, ", "));
    axes.push_back(static_cast<int>(dimensions.size()));
    dimensions.push_back({.size = size, .number = axes.back()});
  }
  axes = transform.axes.value_or(axes);
  const Kind kind =
      transform.direction == Direction::inverse ? inverse_of(transform.kind) : transform.kind;
  for (const int& axis : axes) {
    require(-rank <= axis && axis < rank, "axis {} is out of range for an array of {} dimension{}",
            axis, rank, rank == 1 ? "" : "s");
    Dimension& dimension = dimensions[(axis + rank) % rank];
    require(!dimension.transformed, "axis {} is given twice", (axis + rank) % rank);
    require(dimension.size <= kMaxLength, "a length of {} is past the limit of {}", dimension.size,
            kMaxLength);
    require(kind != Kind::dct1 || dimension.size > 1,
            "a cosine transform of type I needs at least 2 points");
    dimension.transformed = true;
    if (is_real_to_real(kind) || &axis == &axes.back()) dimension.kind = kind;
  }
  require(!axes.empty() || kind == Kind::complex || is_real_to_real(kind),
          "a real transform needs an axis");
  return dimensions;
}

double scale_of(const Transform& transform, const std::vector<Dimension>& dimensions) {
  long double length = 1;
  for (const Dimension& d : dimensions) length *= d.transformed ? period(d) : 1;
  const Norm divided = transform.direction == Direction::forward ? Norm::forward : Norm::backward;
  if (transform.norm == Norm::none) return 1;
  if (transform.spectrum || transform.norm == divided) return static_cast<double>(1 / length);
  return transform.norm == Norm::ortho ? static_cast<double>(1 / std::sqrt(length)) : 1;
}

// Each stride must step over everything that the smaller ones reach.
bool overlaps_itself(const Port& port, const std::vector<Dimension>& stored) {
  std::vector<std::pair<int64_t, int64_t>> steps{{std::abs(port.address.part), port.parts()}};
  for (size_t d = 0; d < stored.size(); ++d) steps.emplace_back(port.pitch(d), stored[d].size);
  std::sort(steps.begin(), steps.end());
  int64_t reach = 0;
  for (const auto& [pitch, size] : steps) {
    if (size > 1 && pitch <= reach) return true;
    reach += pitch * (size - 1);
  }
  return false;
}

Index address_from(const std::vector<int64_t>& strides, size_t rank, int64_t unit, int64_t part,
                   const char* name) {
  require(strides.size() == rank, "there are {} {} strides for {} dimensions", strides.size(), name,
          rank);
  Index address{.steps = SmallVector(strides), .part = part};
  for (int64_t& step : address.steps) step = checked_multiply(step, unit);
  return address;
}

Footprint footprint_of(const Index& address, const std::vector<Dimension>& stored, int unit,
                       const char* name) {
  const Extent reach = extent(address, stored);
  const int64_t size = checked_add(checked_multiply(reach.low, -1), reach.high);
  checked_multiply(size, kHeadroom);
  int64_t numbers = address.part != 0 ? 2 : 1;
  for (const Dimension& d : stored) numbers *= d.size;
  return {name, reach.low * unit, reach.high * unit,
          unit, size != numbers,  stored.empty() ? 0 : address.steps[0] * unit};
}

class Stater {
 public:
  explicit Stater(const Transform& transform)
      : transform_(transform), dimensions_(dimensions_of(transform)) {
    checked_multiply(checked_product(transform.shape), kHeadroom);
    const Kind kind = transform.kind;
    require(!transform.spectrum || kind == Kind::complex || kind == Kind::real_to_complex,
            "a spectrum can be applied only with the kinds complex and real_to_complex");
    const bool real_in = kind == Kind::real_to_complex || is_real_to_real(kind);
    const bool real_out =
        transform.spectrum ? real_in : kind == Kind::complex_to_real || is_real_to_real(kind);
    Problem& problem = result.problem;
    problem.precision = transform.precision;
    problem.backward =
        transform.direction == Direction::inverse && !is_real_to_real(kind) && !transform.spectrum;
    problem.in_place = transform.in_place;
    problem.orthogonal = transform.orthogonal;
    problem.dimensions = dimensions_;
    problem.in = port(transform.input, real_in, kInput);
    problem.out = port(transform.output, real_out, kOutput);
    problem.out.factors.scale = scale_of(transform, dimensions_);
    if (transform.spectrum) {
      problem.filter = {{.address = address_from(std::vector<int64_t>(dimensions_.size()),
                                                 dimensions_.size(), 1, 0, "")}};
      problem.filter->taps.factors.operand =
          operand(*transform.spectrum, natural(false), Slot::spectrum, "spectrum");
    }
    if (transform.in_place) check_in_place();
  }

  Statement result;

 private:
  std::vector<Dimension> natural(bool is_real) const {
    auto sizes = dimensions_;
    for (Dimension& d : sizes) d.size = is_real ? d.size : d.spectrum_size();
    return sizes;
  }

  Operand operand(const Multiplier& multiplier, const std::vector<Dimension>& stored, Slot slot,
                  const char* name) {
    const int parts = multiplier.is_complex ? 2 : 1;
    const Index address = address_from(multiplier.strides, stored.size(), parts, parts - 1, name);
    result.arrays.at(static_cast<size_t>(slot)) =
        footprint_of(address, stored, real_bytes(transform_.precision), name);
    return {slot, multiplier.is_complex, address};
  }

  Port port(const Layout& layout, bool is_real, size_t array) {
    const bool is_output = array == kOutput;
    const char* name = is_output ? "output" : "input";
    Port port{.address = {},
              .form = is_real || (layout.is_real && !is_output) ? Form::real : Form::complex,
              .element = layout.element,
              .result = is_output ? transform_.result : Result::value};
    require(layout.element == Element::native || transform_.precision == Precision::float32,
            "the {} is of narrow numbers, which need float32 precision", name);
    require(!layout.imaginary_offset || port.parts() == 2, "the {} is real, and cannot be split",
            name);
    require(layout.imaginary_offset != 0, "the {}'s imaginary offset is zero", name);

    auto stored = natural(is_real);
    const size_t rank = stored.size();
    require(layout.shape.empty() || layout.shape.size() == rank,
            "the {}'s shape has {} dimensions, not {}", name, layout.shape.size(), rank);
    std::vector<int64_t> strides(rank);
    int64_t stride = 1;
    for (size_t d = rank; d-- > 0;) {
      const int64_t size = layout.shape.empty() ? stored[d].size : layout.shape[d];
      const bool may_differ =
          stored[d].transformed && size > 0 && !(is_output && size > stored[d].size);
      require(size == stored[d].size || may_differ,
              "the {} has {} points along axis {}, where the transform has {}", name, size, d,
              stored[d].size);
      if (size < stored[d].size) port.bounds.push_back({Index::along(d, rank), size});
      stored[d].size = size;
      strides[d] = stride;
      stride = checked_multiply(stride, size);
    }
    if (!layout.strides.empty()) strides = layout.strides;
    port.address = address_from(strides, rank, layout.imaginary_offset ? 1 : port.parts(),
                                layout.imaginary_offset.value_or(port.parts() - 1), name);
    result.arrays.at(array) = footprint_of(
        port.address, stored, element_bytes(layout.element, transform_.precision), name);
    require(!(is_output || transform_.in_place) || !overlaps_itself(port, stored),
            "{} strides ({}) make elements overlap", name, fmt::join(strides, ", "));
    if (layout.multiplier) {
      require(!is_real || !layout.multiplier->is_complex,
              "the {} is real, so its multiplier must be", name);
      port.factors.operand = operand(*layout.multiplier, stored,
                                     is_output ? Slot::output_multiplier : Slot::input_multiplier,
                                     is_output ? "output multiplier" : "input multiplier");
    }
    return port;
  }

  // Each transform must write just where it has read. Only a real axis has rows of two lengths.
  void check_in_place() const {
    const Port& in = result.problem.in;
    const Port& out = result.problem.out;
    const bool is_widened =
        in.form != out.form && transform_.input.is_real && transform_.kind != Kind::real_to_complex;
    bool same = !is_widened && in.element == out.element && out.result == Result::value &&
                (in.form != out.form || in.address.part == out.address.part);
    for (size_t d = 0; d < dimensions_.size(); ++d) {
      const bool is_halved = dimensions_[d].is_half_spectrum() && in.form != out.form;
      const auto is_dense = [&](const Port& port) {
        return port.address.steps[d] == port.parts() && port.address.part == port.parts() - 1;
      };
      same = same &&
             (is_halved ? is_dense(in) && is_dense(out)
                        : dimensions_[d].size == 1 || in.address.steps[d] == out.address.steps[d]);
    }
    require(same && in.bounds.empty() && out.bounds.empty(),
            "a transform in place needs the same strides in bytes, elements and shape for its "
            "input and its "
            "output, and a real axis must be contiguous");
  }

  const Transform& transform_;
  std::vector<Dimension> dimensions_;
};

}  // namespace

Statement state(const Transform& transform, const DeviceInfo& device, int threads) {
  Statement statement = Stater(transform).result;
  require(0 <= threads && threads <= kMostThreads, "threads must be from 0 to {}, not {}",
          kMostThreads, threads);
  if (transform.precision == Precision::float64 && !device.has_float64) {
    fail(ErrorKind::device, "{} ({}) has no double precision", device.id, device.name);
  }
  if (device.backend == Backend::cpu && statement.problem.bytes() >= kLeastBytesForThreads) {
    statement.problem.threads = threads > 0 ? threads : runtime::default_threads();
  }
  statement.problem = normalized(std::move(statement.problem));
  return statement;
}

}  // namespace undula::fft

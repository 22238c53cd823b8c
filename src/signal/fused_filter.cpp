#include "fft/device_plan.hpp"
#include "signal/filter.hpp"

namespace undula::signal {
namespace {

using fft::Index;

// Dimension 2 d counts the blocks along axis d, and 2 d + 1 the points of one.
class ProblemMaker {
 public:
  explicit ProblemMaker(const Blocking& blocking) : b_(blocking), rank_(blocking.cuts.size()) {}

  fft::Problem kernel_transform() const {
    fft::Problem problem = with_counts(b_.kernel_counts());
    std::vector<Index> places;
    for (size_t d = 0; d < rank_; ++d) places.push_back(place(d, 1, 0, false));
    problem.in = port(b_.kernel, places, problem, false);
    problem.out = {.address = spectra_address()};
    return problem;
  }

  fft::Problem filtering() const {
    Sizes counts;
    std::vector<Index> sources;
    std::vector<Index> targets;
    for (size_t d = 0; d < rank_; ++d) {
      const Cut& cut = b_.cuts[d];
      counts.push_back(b_.transforms_along(d));
      sources.push_back(place(d, cut.step, cut.first, b_.paired == d));
      targets.push_back(place(d, cut.step, -cut.skipped, b_.paired == d));
    }
    fft::Problem problem = with_counts(counts);
    problem.in = port(b_.signal, sources, problem, b_.paired.has_value());
    problem.out = port({{b_.result_shape, b_.is_complex(), b_.result_strides}}, targets, problem,
                       b_.paired.has_value());
    for (size_t d = 0; d < rank_; ++d) {
      const Cut& cut = b_.cuts[d];
      if (cut.blocks > 1)
        confine(problem.out, Index::along(2 * d + 1, 2 * rank_, 1, -cut.skipped), cut.step,
                problem);
    }
    problem.out.factors.scale = 1 / static_cast<double>(problem.length());
    problem.filter = {{.address = zero()}};
    problem.filter->taps.factors.operand = {fft::Slot::spectrum, true, spectra_address()};
    return problem;
  }

 private:
  Index zero() const { return {.steps = SmallVector(Sizes(2 * rank_))}; }

  fft::Problem with_counts(const Sizes& counts) const {
    fft::Problem problem{.precision = b_.precision, .dimensions = {}, .in = {}, .out = {}};
    for (size_t d = 0; d < rank_; ++d) {
      const auto number = static_cast<int>(2 * d);
      problem.dimensions.push_back({.size = counts[d], .number = number});
      problem.dimensions.push_back(
          {b_.cuts[d].length, b_.cuts[d].length > 1,
           b_.halved == d ? fft::Kind::real_to_complex : fft::Kind::complex, number + 1});
    }
    return problem;
  }

  // Where a point lies along an axis of its array.
  Index place(size_t axis, int64_t step, int64_t first, bool is_paired) const {
    Index index = Index::along(2 * axis + 1, 2 * rank_, 1, first, is_paired ? step : 0);
    index.steps[2 * axis] = is_paired ? 2 * step : step;
    return index;
  }

  static void confine(fft::Port& port, Index index, int64_t limit, const fft::Problem& problem) {
    const fft::Extent reach = fft::extent(index, problem.dimensions);
    if (reach.high > limit) port.bounds.push_back({index, limit});
    for (int64_t& step : index.steps) step = -step;
    index.offset = -index.offset;
    index.part = -index.part;
    if (reach.low < 0) port.bounds.push_back({index, 1});
  }

  fft::Port port(const Factor& factor, const std::vector<Index>& places,
                 const fft::Problem& problem, bool is_paired) const {
    const Samples& samples = factor.samples;
    const int parts = samples.is_complex ? 2 : 1;
    fft::Port port{.address = zero(),
                   .form = is_paired            ? fft::Form::packed
                           : samples.is_complex ? fft::Form::complex
                                                : fft::Form::real,
                   .element = samples.element};
    port.address.offset = factor.offset * parts;
    port.address.part = parts - 1;
    for (size_t d = 0; d < rank_; ++d) {
      const int64_t stride = samples.strides[d] * parts;
      for (const size_t k : {2 * d, 2 * d + 1}) port.address.steps[k] = places[d].steps[k] * stride;
      port.address.offset += places[d].offset * stride;
      port.address.part += places[d].part * stride;
      confine(port, places[d], samples.shape[d], problem);
    }
    if (factor.conjugates) {
      Index by_part = zero();
      by_part.part = 1;
      port.factors.weights.push_back(fft::Lookup::of_wave({.step = 1, .order = 2}, 2, by_part));
    }
    return port;
  }

  Index spectra_address() const {
    Index address = zero();
    address.part = 1;
    int64_t stride = 2;
    const std::array sizes{b_.kernel_counts(), b_.spectrum_shape()};
    for (const int which : {1, 0}) {
      for (size_t d = rank_; d-- > 0; stride *= sizes[which][d])
        address.steps[2 * d + which] = sizes[which][d] > 1 ? stride : 0;
    }
    return address;
  }

  const Blocking& b_;
  size_t rank_;
};

// The public plans check the arrays' extents.
fft::DevicePlan plan_for(const fft::Problem& problem, const Device& device) {
  fft::Statement statement{fft::normalized(problem), {}};
  const int unit = real_bytes(problem.precision);
  statement.arrays[fft::kInput] = {.name = "input",
                                   .unit = element_bytes(problem.in.element, problem.precision)};
  statement.arrays[fft::kOutput] = {.name = "result", .unit = unit};
  if (problem.filter)
    statement.arrays[static_cast<size_t>(fft::Slot::spectrum)] = {.name = "spectrum", .unit = unit};
  return {statement, device, {}};
}

class FusedFilter final : public Filter {
 public:
  FusedFilter(const ProblemMaker& maker, const Device& device)
      : kernel_(plan_for(maker.kernel_transform(), device)),
        filtering_(plan_for(maker.filtering(), device)) {}

  void transform_kernel(DevicePointer kernel, DevicePointer spectra, void* stream) const override {
    kernel_.execute({{{}, {}, {}, kernel, spectra}}, stream);
  }

  void apply(DevicePointer signal, DevicePointer spectra, DevicePointer result,
             void* stream) const override {
    filtering_.execute({{{}, {}, spectra, signal, result}}, stream);
  }

  int64_t workspace_bytes() const override {
    return kernel_.solution().workspace_bytes + filtering_.solution().workspace_bytes;
  }

 private:
  fft::DevicePlan kernel_, filtering_;
};

}  // namespace

std::unique_ptr<Filter> fused_filter(const Blocking& blocking, const Device& device) {
  return std::make_unique<FusedFilter>(ProblemMaker(blocking), device);
}

}  // namespace undula::signal

#include <fmt/format.h>

#include <algorithm>

#include "channel/delay_check.hpp"
#include "channel/delays.hpp"
#include "channel/direct_sum.hpp"
#include "channel/generated.hpp"
#include "channel/grid_transform.hpp"
#include "channel/normalizer.hpp"
#include "core/error.hpp"
#include "tune/timing.hpp"

namespace undula::channel {
namespace {

using runtime::Extent;
using Shape = std::vector<int64_t>;

Shape strides_or_row_major(const Shape& strides, const Shape& shape, const char* name) {
  require(strides.empty() || strides.size() == shape.size(), "the {} have {} axes but {} strides",
          name, shape.size(), strides.size());
  return strides.empty() ? runtime::row_major(shape) : strides;
}

// One for each axis of the gains: 0 where the delays are shared.
Shape broadcast_delay_strides(const Response& response) {
  const Shape& shape = response.shape;
  Shape strides(shape.size());
  if (response.grid) {
    strides.back() = 1;
    return strides;
  }
  const Shape& own = response.delay_shape.empty() ? shape : response.delay_shape;
  const Shape given = strides_or_row_major(response.delay_strides, own, "delays");
  for (size_t back = 1; back <= own.size(); ++back) {
    const int64_t size = own[own.size() - back];
    require(back <= shape.size() && (size == 1 || size == shape[shape.size() - back]),
            "delays of shape ({}) do not broadcast to gains of shape ({})", fmt::join(own, ", "),
            fmt::join(shape, ", "));
    if (size != 1) strides[shape.size() - back] = given[own.size() - back];
  }
  return strides;
}

// Adds an axis, faster than the others, to a list of offsets.
template <size_t kCount>
void extend(std::vector<std::array<int64_t, kCount>>& offsets, int64_t size,
            const std::array<int64_t, kCount>& strides) {
  require(checked_multiply(std::ssize(offsets), size) <= runtime::kCounts.high,
          "the gains have more than 2^30 rows: split the batch");
  std::vector<std::array<int64_t, kCount>> longer;
  longer.reserve(offsets.size() * size);
  for (auto offset : offsets) {
    for (int64_t i = 0; i < size; ++i) {
      longer.push_back(offset);
      for (size_t k = 0; k < kCount; ++k) offset[k] += strides[k];
    }
  }
  offsets = std::move(longer);
}

// Axes along which the delays change count links, and the others count a link's rows.
DenseLinks dense_links(const Shape& shape, const Shape& in, const Shape& delays, const Shape& out) {
  DenseLinks links{{{}}, {{}}, shape.back(), in.back(), delays.back()};
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    if (delays[axis] != 0) {
      extend(links.records, shape[axis], {in[axis], delays[axis], out[axis], 0});
    } else {
      extend(links.row_offsets, shape[axis], {in[axis], out[axis]});
    }
  }
  for (auto& record : links.records) record[3] = std::ssize(links.row_offsets);
  return links;
}

std::vector<LinkRecord> ragged_links(const RaggedResponse& ragged) {
  const Shape& offsets = ragged.path_offsets;
  require(!offsets.empty() && offsets[0] >= 0, "path_offsets must start with 0 or more");
  const size_t count = offsets.size() - 1;
  require(ragged.antenna_pairs.size() == 1 || ragged.antenna_pairs.size() == count,
          "antenna_pairs has {} entries for {} links", ragged.antenna_pairs.size(), count);
  require(ragged.allocations.empty() || ragged.allocations.size() == count,
          "allocations has {} entries for {} links", ragged.allocations.size(), count);
  const int64_t all = std::ssize(ragged.frequencies);
  // The last is no link, and holds the sizes of the arrays.
  std::vector<LinkRecord> links(count + 1, {0, offsets[0], 0, 0, 0, 0, 0, 0});
  for (size_t i = 0; i < count; ++i) {
    LinkRecord& link = links[i];
    require(offsets[i] <= offsets[i + 1], "path_offsets is out of order: [{}] is {} and [{}] is {}",
            i, offsets[i], i + 1, offsets[i + 1]);
    link.terms = offsets[i + 1] - offsets[i];
    link.rows = ragged.antenna_pairs[ragged.antenna_pairs.size() == 1 ? 0 : i];
    require(0 <= link.rows && std::max(link.rows, link.terms) < 1 << 24,
            "link {} has {} antenna pairs and {} paths; each must be from 0 to 2^24 - 1", i,
            link.rows, link.terms);
    link.first_point = ragged.allocations.empty() ? 0 : ragged.allocations[i][0];
    link.points = ragged.allocations.empty() ? all : ragged.allocations[i][1];
    require(0 <= link.first_point && 0 <= link.points && link.points <= all - link.first_point,
            "link {} is allocated {} frequencies from {} on, and there are {}", i, link.points,
            link.first_point, all);
    links[i + 1].in = checked_add(link.in, link.rows * link.terms);
    links[i + 1].delays = offsets[i + 1];
    links[i + 1].out = checked_add(link.out, link.rows * link.points);
  }
  return links;
}

}  // namespace

RaggedLayout layout_of(const RaggedResponse& response) {
  RaggedLayout layout;
  for (const LinkRecord& link : ragged_links(response)) {
    layout.gains.push_back(link.in);
    layout.results.push_back(link.out);
  }
  return layout;
}

class ResponsePlan::State {
 public:
  State(const Response& response, const Device& device, const Options& options)
      : site(device, response.precision, options.threads, channel_response::vector_kernel) {
    const Shape& shape = response.shape;
    check_frequencies(response.frequencies);
    require(!shape.empty() && shape.size() <= fft::kMaxRank && std::ranges::min(shape) >= 0 &&
                shape.back() < 1 << 24,
            "gains cannot have the shape ({}): the last axis counts up to 2^24 - 1 paths",
            fmt::join(shape, ", "));
    Shape spectral = shape;
    spectral.back() = std::ssize(response.frequencies);
    const Shape& in_shape = response.adjoint ? spectral : shape;
    const Shape& out_shape = response.adjoint ? shape : spectral;
    const Shape in_strides = strides_or_row_major(response.gain_strides, in_shape, "gains");
    const Shape delay_strides = broadcast_delay_strides(response);
    in = Extent::strided("the gains", site.precision, true, in_shape, in_strides);
    out = Extent::dense("the result", site.precision, true, checked_product(out_shape));
    if (!response.grid)
      delays = Extent::strided("the delays", response.delay_precision, false, shape, delay_strides);
    if (response.grid) {
      require(std::isnormal(response.grid->rate) && response.grid->rate > 0,
              "the sample rate is {}", response.grid->rate);
    }
    if (out.bytes() == 0) return;
    if (!response.normalized_axes.empty())
      normalizer_.emplace(site, out_shape, response.normalized_axes);
    const auto length = GridTransform::length_for(response);
    if (length &&
        (options.measure || GridTransform::beats_direct_sum(response, *length, device.info()))) {
      transform_.emplace(response, *length, device, options.threads);
      if (!options.measure) return;
    }
    DenseLinks links = dense_links(shape, in_strides, delay_strides, runtime::row_major(out_shape));
    const bool are_doubles = response.grid || response.delay_precision == Precision::float64;
    if (response.grid) {
      std::vector<double> grid(shape.back());
      for (int64_t p = 0; p < shape.back(); ++p)
        grid[p] = (static_cast<double>(response.grid->first) + static_cast<double>(p)) /
                  response.grid->rate;
      grid_delays_ = delay_buffer(device, grid);
    } else if (options.checks_delays) {
      std::vector<std::array<int64_t, 2>> runs;
      runs.reserve(links.records.size());
      for (const auto& record : links.records) runs.push_back({record[1], links.paths});
      check_.emplace(site, runs, links.delay_step, are_doubles);
    }
    sum_.emplace(site, response.frequencies, std::move(links), response.adjoint, are_doubles);
    if (transform_) keep_the_faster();
  }

  State(const RaggedResponse& ragged, const Device& device, const Options& options)
      : site(device, ragged.precision, options.threads, channel_response::vector_kernel) {
    check_frequencies(ragged.frequencies);
    std::vector<LinkRecord> links = ragged_links(ragged);
    in = Extent::dense("the gains", site.precision, true, links.back().in);
    delays = Extent::dense("the delays", ragged.delay_precision, false, links.back().delays);
    out = Extent::dense("the result", site.precision, true, links.back().out);
    const bool are_doubles = ragged.delay_precision == Precision::float64;
    if (options.checks_delays) {
      const std::vector<std::array<int64_t, 2>> all{
          {links[0].delays, links.back().delays - links[0].delays}};
      check_.emplace(site, all, 1, are_doubles);
    }
    sum_.emplace(site, ragged.frequencies, std::move(links), are_doubles);
  }

  void run(DevicePointer gains, DevicePointer given_delays, DevicePointer result,
           void* stream) const {
    check_pointer(site.device, in, gains);
    check_pointer(site.device, delays, given_delays);
    check_pointer(site.device, out, result);
    check_apart(site.device, out, result, in, gains);
    check_apart(site.device, out, result, delays, given_delays);
    const auto work = [&] {
      if (transform_) transform_->run(gains, result, stream);
      if (sum_)
        sum_->run(gains, grid_delays_ ? grid_delays_->pointer() : given_delays, result, stream);
      if (normalizer_) normalizer_->run(result, stream);
    };
    check_ ? check_->around(given_delays, stream, work) : work();
  }

  std::string describe() const {
    return (transform_ ? "FFT\n" + transform_->describe() : "") + (sum_ ? sum_->describe() : "") +
           (normalizer_ ? "normalised\n" : "");
  }

  runtime::Site site;
  Extent in, delays, out;

 private:
  void keep_the_faster() {
    const Buffer gains = zeroed_buffer(site.device, in.bytes());
    const Buffer result(site.device, out.bytes());
    const DevicePointer first = gains.pointer() + -in.low;
    synchronize(site.device);
    const auto seconds = tune::race(
        site.device.driver(),
        {[&](void* stream) { transform_.value().run(first, result.pointer(), stream); },
         [&](void* stream) {
           sum_.value().run(first, grid_delays_.value().pointer(), result.pointer(), stream);
         }});
    seconds[0] < seconds[1] ? sum_.reset() : transform_.reset();
  }

  std::optional<DirectSum> sum_;
  std::optional<GridTransform> transform_;
  std::optional<Buffer> grid_delays_;
  std::optional<DelayCheck> check_;
  std::optional<Normalizer> normalizer_;
};

ResponsePlan::ResponsePlan(const Response& response, const Device& device, const Options& options)
    : state_(std::make_shared<State>(response, device, options)) {}

ResponsePlan::ResponsePlan(const RaggedResponse& response, const Device& device,
                           const Options& options)
    : state_(std::make_shared<State>(response, device, options)) {}

void ResponsePlan::execute(DevicePointer gains, DevicePointer delays, DevicePointer result,
                           const Stream& stream) const {
  state_->run(gains, delays, result, stream.native());
}

void ResponsePlan::execute(HostInput gains, HostInput delays, HostOutput result) const {
  runtime::Visit visit(device());
  state_->run(visit.input(state_->in, gains),
              visiting_delays(visit, device(), state_->delays, delays),
              visit.output(state_->out, result), nullptr);
  visit.finish();
}

const Device& ResponsePlan::device() const { return state_->site.device; }
std::string ResponsePlan::describe() const { return state_->describe(); }

}  // namespace undula::channel

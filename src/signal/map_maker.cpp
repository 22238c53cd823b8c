#include "signal/map_maker.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/error.hpp"
#include "core/units.hpp"
#include "runtime/buffers.hpp"
#include "runtime/workspace.hpp"
#include "signal/math/kernels.hpp"
#include "signal/pulse_compressor.hpp"

namespace undula::signal {
namespace {

using Complexes = std::vector<std::complex<double>>;

Complexes spectrum_of(Complexes values, int64_t size) {
  values.resize(size);
  fft::Plan({.shape = {size}, .precision = Precision::float64, .in_place = true}, Device("cpu"),
            {.threads = 1})
      .execute(values, values);
  return values;
}

// Of white noise, from lag 1 on: the transform of the powers that weigh it in the other domain.
Complexes correlation_of(Complexes weights, int64_t size, int64_t lags) {
  for (auto& weight : weights) weight = std::norm(weight);
  const Complexes all = spectrum_of(std::move(weights), size);
  Complexes correlation(std::min<int64_t>(lags, 1 << 14) - 1);
  for (size_t i = 0; i < correlation.size(); ++i) correlation[i] = all[i + 1] / all[0];
  return correlation;
}

Samples with_four_axes(Samples samples) {
  require(samples.shape.size() >= 2 && samples.shape.size() <= 4,
          "the samples must be [frame, channel, pulse, sample] or the last three or two of those, "
          "not of shape ({})",
          fmt::join(samples.shape, ", "));
  samples.strides.insert(samples.strides.begin(), 4 - samples.shape.size(), 0);
  samples.shape.insert(samples.shape.begin(), 4 - samples.shape.size(), 1);
  return samples;
}

int64_t padded(int64_t size, int64_t points, const char* name) {
  require(size == 0 || size >= points, "a {} size of {} is less than the {} points that there are",
          name, size, points);
  require(std::max(size, points) <= 1 << 28, "a {} size of {} is past the limit of 2^28", name,
          std::max(size, points));
  return std::max(size, points);
}

}  // namespace

MapMaker::MapMaker(const RangeDoppler& map, const runtime::Site& site, bool keeps_cube)
    : precision_(map.precision),
      samples_(with_four_axes(checked(map.samples, precision_, "the samples"))),
      rows_(padded(map.doppler_size, samples_.shape[2], "Doppler")),
      range_size_(padded(map.range_size, samples_.shape[3], "range")),
      columns_(map.waveform.empty() && !samples_.is_complex ? range_size_ / 2 + 1 : range_size_),
      zero_row_(map.shifts ? rows_ / 2 : 0),
      summed_(map.sums_channels ? channels() : 1),
      result_(map.result),
      leaks_(rows_) {
  require(summed_ == 1 || result_ != fft::Result::value,
          "channels are summed as powers, so the result cannot be complex");
  require(map.waveform.empty() || range_size_ == samples_.shape[3],
          "a range size goes with FMCW data, and not with a waveform");
  require(checked_product(std::array{frames(), channels(), rows_}) <= runtime::kCounts.high,
          "there are more than 2^30 pulses: split the frames");
  Sizes shape(map.samples.shape.begin(), map.samples.shape.end() - 2);
  if (map.sums_channels && !shape.empty()) shape.pop_back();
  shape.insert(shape.end(), {rows_, columns_});
  passage_.emplace(samples_, precision_, shape, result_ == fft::Result::value);

  // Hann's window would leave one of two points.
  const auto sampled = [](const Window& window, int64_t count) {
    return count > 2 || !window.values.empty() ? window.sampled(count)
                                               : std::vector<double>(count, 1);
  };
  const std::vector<double> doppler = sampled(map.doppler_window, samples_.shape[2]);
  std::vector<double> range{1};
  noise_.channels = summed_;
  noise_.correlation[0] = correlation_of({doppler.begin(), doppler.end()}, rows_, rows_);
  if (map.waveform.empty()) {
    range = sampled(map.range_window.value_or(Window()), samples_.shape[3]);
    noise_.correlation[1] = correlation_of({range.begin(), range.end()}, range_size_, columns_);
  } else {
    const Window taper = map.range_window.value_or(Window{"none"});
    compressor_.emplace(PulseCompression{samples_, map.waveform, precision_, taper}, site.device,
                        Options{site.threads});
    const auto size = static_cast<int64_t>(std::bit_ceil(2 * map.waveform.size()));
    noise_.correlation[1] = correlation_of(spectrum_of(tapered(map.waveform, taper), size), size,
                                           std::ssize(map.waveform));
  }
  if (map.removes_clutter) find_leaks(doppler);
  if (keeps_cube || map.removes_clutter || summed_ > 1) {
    combine_.emplace(
        site, combine_kernel(), runtime::TeamShape{128, 1, 8},
        runtime::KnownArguments{{"channels", summed_}, {"result", static_cast<int>(result_)}});
    leaks_on_device_ = complex_buffer(site.device, precision_, leaks_);
  }
  plan_transform(map, site, doppler, range);
}

void MapMaker::find_leaks(const std::vector<double>& window) {
  require(window.size() > 1, "clutter cannot be told from targets in one pulse");
  const Complexes spectrum = spectrum_of({window.begin(), window.end()}, rows_);
  require(std::abs(spectrum[0]) > 0,
          "clutter cannot be removed through a window whose sum is zero");
  for (int64_t row = 0; row < rows_; ++row) {
    const int64_t k = (row - zero_row_ + rows_) % rows_;
    const std::complex<double> leak = spectrum[k] / spectrum[0];
    leaks_[row] = std::abs(leak) < 1e-15 ? 0 : leak;
    const auto& correlation = noise_.correlation[0];
    const auto with_zero = k == 0                         ? 1
                           : k <= std::ssize(correlation) ? correlation[k - 1]
                           : rows_ - k <= std::ssize(correlation)
                               ? std::conj(correlation[rows_ - k - 1])
                               : 0;
    noise_.row_power.push_back(
        std::max(0.0, 1 + std::norm(leak) - 2 * (std::conj(leak) * with_zero).real()));
  }
}

// One table holds both windows, and the wave that shifts zero Doppler to its row.
void MapMaker::plan_transform(const RangeDoppler& map, const runtime::Site& site,
                              const std::vector<double>& doppler,
                              const std::vector<double>& range) {
  const bool is_wave_complex = 2 * zero_row_ % rows_ != 0;
  std::vector<double> table;
  for (int64_t pulse = 0; pulse < std::ssize(doppler); ++pulse) {
    const std::complex<double> wave =
        std::polar(1.0, 2 * kPi * static_cast<double>(pulse * zero_row_ % rows_) /
                            static_cast<double>(rows_)) *
        doppler[pulse];
    for (const double weight : range) {
      table.push_back(wave.real() * weight);
      if (is_wave_complex) table.push_back(wave.imag() * weight);
    }
  }
  window_ = real_buffer(site.device, precision_, table);
  fft::Transform transform{
      .shape = {frames(), channels(), rows_, range_size_},
      .axes = {{2}},
      .precision = precision_,
      .input = {.shape = samples_.shape,
                .multiplier = {{is_wave_complex, {0, 0, std::ssize(range), compressor_ ? 0 : 1}}}},
      .output = {.shape = {frames(), channels(), rows_, columns_}},
      .result = combine_ ? fft::Result::value : map.result};
  if (compressor_) {
    transform.in_place = combine_ && rows_ == samples_.shape[2];
    if (combine_ && !transform.in_place)
      compressed_at_ =
          round_up(frames() * channels() * rows_ * columns_ * complex_bytes(precision_), 256);
  } else {
    transform.axes = {2, 3};
    transform.input.strides = samples_.strides;
    transform.input.element = samples_.element;
    transform.input.is_real = !samples_.is_complex;
    if (!samples_.is_complex && !is_wave_complex) transform.kind = fft::Kind::real_to_complex;
  }
  transform_.emplace(transform, site.device, fft::Options{.threads = site.threads});
}

int64_t MapMaker::cube_bytes() const {
  const int64_t lines = compressor_ ? samples_.shape[2] : combine_ ? rows_ : 0;
  return round_up(
      compressed_at_ + frames() * channels() * lines * columns_ * complex_bytes(precision_), 256);
}

int64_t MapMaker::held_bytes() const {
  return window_->bytes() + transform_->workspace_bytes() +
         (compressor_ ? compressor_->workspace_bytes() : 0);
}

void MapMaker::run(DevicePointer samples, DevicePointer cube, DevicePointer result,
                   const Stream& stream) const {
  if (compressor_) {
    compressor_->execute(samples, cube + compressed_at_, stream);
    samples = cube + compressed_at_;
  }
  transform_->execute(samples, combine_ ? cube : result, stream,
                      {.input_multiplier = window_->pointer()});
  if (!combine_) return;
  const int64_t lines = frames() * channels() / summed_ * rows_;
  combine_->launch(lines * ceil_div(columns_, kRun),
                   2.0 * static_cast<double>(lines * columns_ * summed_),
                   {result, cube, leaks_on_device_->pointer(), rows_, columns_, summed_, zero_row_,
                    static_cast<int64_t>(result_)},
                   stream.native());
}

class RangeDopplerPlan::State {
 public:
  State(const RangeDoppler& map, const runtime::Site& site)
      : device(site.device), maker(map, site, false), cube(device, maker.cube_bytes()) {}

  const Device device;
  const MapMaker maker;
  mutable runtime::Workspace cube;
};

RangeDopplerPlan::RangeDopplerPlan(const RangeDoppler& map, const Device& device,
                                   const Options& options)
    : state_(std::make_shared<State>(map, site_for(device, map.precision, options))) {}

void RangeDopplerPlan::execute(DevicePointer samples, DevicePointer result,
                               const Stream& stream) const {
  state_->maker.passage().check(device(), samples, result);
  state_->cube.use(stream.native(),
                   [&](DevicePointer cube) { state_->maker.run(samples, cube, result, stream); });
}

void RangeDopplerPlan::execute(fft::HostInput samples, fft::HostOutput result) const {
  state_->maker.passage().visit(device(), samples, result,
                                [&](DevicePointer from, DevicePointer to) { execute(from, to); });
}

const Sizes& RangeDopplerPlan::result_shape() const { return state_->maker.passage().result_shape; }

const Device& RangeDopplerPlan::device() const { return state_->device; }

int64_t RangeDopplerPlan::workspace_bytes() const {
  return state_->maker.cube_bytes() + state_->maker.held_bytes();
}

const Noise& RangeDopplerPlan::noise() const { return state_->maker.noise(); }

}  // namespace undula::signal

// Spectrograms and Welch's spectrum, some segments at a time so that they stay in cache.
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "runtime/buffers.hpp"
#include "runtime/workspace.hpp"
#include "signal/arrays.hpp"
#include "signal/math/kernels.hpp"

namespace undula::signal {
namespace {

Spectra completed(Spectra s) {
  s.samples = checked(s.samples, s.precision, "the samples");
  require(s.samples.shape.size() == 2 && s.samples.element == Element::native,
          "the samples must be [row, time], in the working precision");
  require(0 < s.segment && s.segment <= s.samples.shape[1],
          "a segment of {} points does not fit {} samples", s.segment, s.samples.shape[1]);
  require(s.overlap < s.segment && s.overlap > -(int64_t{1} << 40),
          "an overlap of {} is not less than the segment of {}", s.overlap, s.segment);
  if (s.size == 0) s.size = s.segment;
  require(s.size >= s.segment, "a transform of {} points is shorter than the segment of {}", s.size,
          s.segment);
  require(s.size <= runtime::kCounts.high / s.samples.shape[0],
          "one segment of every row is more than 2^30 points: split the rows");
  require(std::isfinite(s.sample_rate) && s.sample_rate > 0,
          "the sample rate must be positive, not {}", s.sample_rate);
  require(!s.averages || s.result == fft::Result::power, "only powers can be averaged");
  s.is_one_sided = s.is_one_sided && !s.samples.is_complex;
  return s;
}

}  // namespace

class SpectraPlan::State {
 public:
  State(const Spectra& spectra, const runtime::Site& site)
      : device(site.device),
        s_(spectra),
        rows_(s_.samples.shape[0]),
        hop_(s_.segment - s_.overlap),
        segments_((s_.samples.shape[1] - s_.segment) / hop_ + 1),
        bins_(s_.is_one_sided ? s_.size / 2 + 1 : s_.size),
        passage(s_.samples, s_.precision,
                s_.averages ? Sizes{rows_, bins_} : Sizes{segments_, rows_, bins_},
                s_.result == fft::Result::value),
        cut_(site, segment_kernel(s_.samples.is_complex),
             s_.segment > 2048 ? runtime::TeamShape{128, 1} : runtime::TeamShape{}) {
    const int64_t cache =
        site.is_cpu() ? site.threads * device.info().local_bytes_per_unit / 2 : int64_t{32} << 20;
    const int64_t most =
        std::max<int64_t>(1, cache / (rows_ * s_.size * complex_bytes(s_.precision)));
    per_chunk_ = ceil_div(segments_, ceil_div(segments_, most));
    make_tables();
    fft::Transform transform{
        .shape = {per_chunk_ * rows_, s_.size},
        .axes = {{1}},
        .precision = s_.precision,
        .kind = s_.is_one_sided ? fft::Kind::real_to_complex : fft::Kind::complex,
        .input = {.shape = {per_chunk_ * rows_, s_.segment}, .is_real = !s_.samples.is_complex},
        .result = s_.result};
    if (doubling_) transform.output.multiplier = {false, {0, 1}};
    plan_.emplace(transform, device, fft::Options{.threads = site.threads});
    const auto bytes_of = [&](int64_t reals) {
      return round_up(reals * rows_ * real_bytes(s_.precision), 256);
    };
    powers_at_ = bytes_of(per_chunk_ * s_.segment * (s_.samples.is_complex ? 2 : 1));
    // Sums of every so many segments give a device enough to do, and keep rounding errors small.
    sums_ = std::clamp<int64_t>(per_chunk_ / 16, 1, 1024);
    sums_at_ = powers_at_ + (s_.averages ? bytes_of(per_chunk_ * bins_) : 0);
    held_bytes = sums_at_ + (s_.averages ? bytes_of(sums_ * bins_) : 0);
    workspace_.emplace(device, held_bytes);
    held_bytes += plan_->workspace_bytes();
    if (s_.averages) sum_.emplace(site, sum_rows_kernel(), runtime::TeamShape{128, 1});
  }

  void run(DevicePointer samples, DevicePointer result, const Stream& stream) const {
    workspace_->use(stream.native(), [&](DevicePointer memory) {
      const int64_t columns = rows_ * bins_;
      const int64_t segment_bytes = columns * passage.out.element_bytes;
      const auto sum = [&](DevicePointer to, int64_t rows, DevicePointer from, int64_t given,
                           bool adds, double scale) {
        sum_->launch(rows * ceil_div(columns, kRun), static_cast<double>(given * columns),
                     {to, from, rows, columns, given, int64_t{adds},
                      runtime::real_argument(s_.precision, scale)},
                     stream.native());
      };
      for (int64_t done = 0; done < segments_; done += per_chunk_) {
        // The last chunk goes back over some segments, so that it is as long as the others.
        const int64_t first = std::min(done, segments_ - per_chunk_);
        cut(samples, first, memory, stream);
        plan_->execute(memory, s_.averages ? memory + powers_at_ : result + first * segment_bytes,
                       stream,
                       {.output_multiplier = doubling_ ? doubling_->pointer() : DevicePointer()});
        if (s_.averages)
          sum(memory + sums_at_, sums_, memory + powers_at_ + (done - first) * segment_bytes,
              per_chunk_ - (done - first), done > 0, 1);
      }
      if (s_.averages)
        sum(result, 1, memory + sums_at_, sums_, false, 1 / static_cast<double>(segments_));
    });
  }

  const Device device;

 private:
  void make_tables() {
    std::vector<double> table = s_.window.sampled(s_.segment);
    const double sum = std::ranges::fold_left(table, 0.0, std::plus());
    const double energy = std::inner_product(table.begin(), table.end(), table.begin(), 0.0);
    const double scale = s_.scaling == Spectra::Scaling::density
                             ? std::sqrt(s_.sample_rate * energy)
                             : std::abs(sum);
    for (double& weight : table) weight /= scale;
    for (int64_t i = 0; i < s_.segment; ++i) table.push_back(i - (s_.segment - 1) / 2.0);
    window_ = real_buffer(device, s_.precision, table);
    if (!s_.is_one_sided || s_.result != fft::Result::power) return;
    // A frequency stands for its negative too.
    std::vector<double> weights(bins_, 1);
    for (int64_t k = 1; 2 * k < s_.size; ++k) weights[k] = std::sqrt(2.0);
    doubling_ = real_buffer(device, s_.precision, weights);
  }

  void cut(DevicePointer samples, int64_t first, DevicePointer to, const Stream& stream) const {
    const auto n = static_cast<double>(s_.segment);
    const int64_t step = s_.samples.strides[1];
    const auto factor = [&](Spectra::Trend from, double divisor) {
      return runtime::real_argument(s_.precision,
                                    s_.removed >= from && divisor > 0 ? 1 / divisor : 0);
    };
    cut_.launch(
        per_chunk_ * rows_, 4 * n * static_cast<double>(per_chunk_ * rows_),
        {to, samples, window_->pointer(), rows_, s_.segment, first * hop_ * step,
         segments_ > 1 ? hop_ * step : 0, s_.samples.strides[0], step,
         factor(Spectra::Trend::constant, n), factor(Spectra::Trend::linear, n * (n * n - 1) / 12)},
        stream.native());
  }

  Spectra s_;
  int64_t rows_, hop_, segments_, bins_;

 public:
  const Passage passage;
  int64_t held_bytes = 0;

 private:
  runtime::TeamFunction cut_;
  int64_t per_chunk_ = 1, sums_ = 1, powers_at_ = 0, sums_at_ = 0;
  std::optional<runtime::TeamFunction> sum_;
  std::optional<Buffer> window_, doubling_;
  std::optional<fft::Plan> plan_;
  mutable std::optional<runtime::Workspace> workspace_;
};

SpectraPlan::SpectraPlan(const Spectra& spectra, const Device& device, const Options& options)
    : state_(std::make_shared<State>(completed(spectra),
                                     site_for(device, spectra.precision, options))) {}

void SpectraPlan::execute(DevicePointer samples, DevicePointer result, const Stream& stream) const {
  state_->passage.check(device(), samples, result);
  state_->run(samples, result, stream);
}

void SpectraPlan::execute(fft::HostInput samples, fft::HostOutput result) const {
  state_->passage.visit(device(), samples, result,
                        [&](DevicePointer from, DevicePointer to) { execute(from, to); });
}

const Sizes& SpectraPlan::result_shape() const { return state_->passage.result_shape; }

const Device& SpectraPlan::device() const { return state_->device; }

int64_t SpectraPlan::workspace_bytes() const { return state_->held_bytes; }

}  // namespace undula::signal

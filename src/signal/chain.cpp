#include <algorithm>
#include <bit>

#include "core/error.hpp"
#include "core/integers.hpp"
#include "core/units.hpp"
#include "runtime/workspace.hpp"
#include "signal/gatherer.hpp"
#include "signal/map_maker.hpp"

namespace undula::signal {
namespace {

RangeDoppler as_summed_powers(RangeDoppler map) {
  map.sums_channels = true;
  map.result = fft::Result::power;
  return map;
}

void check(const Radar& radar, int64_t channels) {
  for (const double value :
       {radar.sample_rate, radar.slope, radar.carrier, radar.pulse_interval, radar.element_spacing})
    require(std::isfinite(value) && value >= 0, "the radar's rates, times and spacing cannot be {}",
            value);
  require(radar.transmitters > 0 && channels % radar.transmitters == 0,
          "{} transmitters cannot share {} channels", radar.transmitters, channels);
}

double ratio_if_known(double a, double b) { return a != 0 && b != 0 ? a / b : NAN; }

}  // namespace

class RadarChain::State {
 public:
  State(const RangeDoppler& map, const Cfar& cfar, const Radar& radar, const runtime::Site& site)
      : device(site.device),
        maker(as_summed_powers(map), site, true),
        radar_(radar),
        detector_({maker.frames(), maker.rows(), maker.columns()}, cfar, maker.noise(),
                  site.precision, device, {site.threads}),
        gather_(site),
        workspace_(device, maker.cube_bytes() + maker.passage().out.bytes()) {
    check(radar, maker.channels());
    // A beat's phase grows with range, and an echo's falls.
    const bool is_pulsed = !map.waveform.empty();
    range_step_ =
        kLightSpeed / 2 *
        (is_pulsed ? ratio_if_known(1, radar.sample_rate)
                   : ratio_if_known(radar.sample_rate,
                                    radar.slope * static_cast<double>(maker.range_size())));
    velocity_step_ = ratio_if_known(
        is_pulsed ? -kLightSpeed : kLightSpeed,
        2 * radar.carrier * radar.pulse_interval * static_cast<double>(maker.rows()));
    if (maker.channels() == 1) return;
    beams_ = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(8 * maker.channels())));
    beamformer_.emplace(fft::Transform{.shape = {beams_},
                                       .input = {.shape = {maker.channels()}},
                                       .result = fft::Result::power},
                        Device("cpu"), fft::Options{.threads = 1});
  }

  double range_at(double column) const { return radar_.first_range + column * range_step_; }
  double velocity_at(double bin) const { return bin * velocity_step_ + 0.0; }
  int64_t bin_of(int64_t row) const {
    const int64_t rows = maker.rows();
    return (row - maker.zero_row() + rows / 2 + rows) % rows - rows / 2;
  }

  std::vector<Target> detect(DevicePointer samples, DevicePointer map, const Stream& stream) const {
    std::vector<Target> targets;
    workspace_.use(stream.native(), [&](DevicePointer cube) {
      if (map.memory == nullptr) map = cube + maker.cube_bytes();
      maker.passage().check(device, samples, map);
      maker.run(samples, cube, map, stream);
      const std::vector<Detection> found = detector_.detect(map, stream);
      for (const Detection& one : found) {
        const int64_t bin = bin_of(one.row);
        const double fine = one.fine_row + static_cast<double>(bin - one.row);
        targets.push_back({one.frame, one.column, bin, one.fine_column, fine,
                           range_at(one.fine_column), velocity_at(fine), NAN, one.power,
                           to_decibels(one.power / one.noise)});
      }
      const size_t piece = 1 + (1 << 18) / maker.channels();
      for (size_t done = 0; beamformer_ && done < found.size(); done += piece) {
        const size_t count = std::min(piece, found.size() - done);
        find_angles(std::span(found).subspan(done, count), &targets[done], cube, stream);
      }
    });
    return targets;
  }

  const Device device;
  const MapMaker maker;

 private:
  void find_angles(std::span<const Detection> found, Target* targets, DevicePointer cube,
                   const Stream& stream) const {
    const int64_t channels = maker.channels();
    const int64_t plane = maker.rows() * maker.columns();
    const int64_t receivers = channels / radar_.transmitters;
    Sizes starts;
    for (const Detection& one : found) {
      for (const int64_t row : {one.row, maker.zero_row()}) {
        const int64_t cell = one.frame * channels * plane + row * maker.columns() + one.column;
        starts.insert(starts.end(), {2 * cell, 2 * cell + 1});
      }
    }
    const std::vector<double> numbers = gather_(cube, starts, channels, 2 * plane, stream);
    std::vector<std::complex<float>> snapshot(channels);
    std::vector<float> powers(beams_);
    for (size_t i = 0; i < found.size(); ++i) {
      // A transmitter's turn comes later, by when the target has moved.
      const double lag = -2 * kPi * targets[i].fine_doppler_bin /
                         static_cast<double>(maker.rows() * radar_.transmitters);
      std::complex<double> factor = 1 / std::sqrt(found[i].power);
      for (int64_t c = 0; c < channels; ++c) {
        const auto value = [&](int which) {
          const double* const parts = &numbers[(4 * i + 2 * which) * channels + c];
          return std::complex(parts[0], parts[channels]);
        };
        if (c > 0 && c % receivers == 0) factor *= std::polar(1.0, lag);
        snapshot[c] = (value(0) - value(1) * maker.leak(found[i].row)) * factor;
      }
      beamformer_->execute(snapshot, powers);
      targets[i].angle = angle_of(powers);
    }
  }

  double angle_of(const std::vector<float>& powers) const {
    const int64_t best = std::ranges::max_element(powers) - powers.begin();
    const double offset = peak_offset(powers[(best + beams_ - 1) % beams_], powers[best],
                                      powers[(best + 1) % beams_]);
    const double turns =
        std::remainder((static_cast<double>(best) + offset) / static_cast<double>(beams_), 1.0);
    return radar_.element_spacing > 0
               ? std::asin(std::clamp(turns / radar_.element_spacing, -1.0, 1.0)) / kDegree
               : NAN;
  }

  Radar radar_;
  CfarPlan detector_;
  Gatherer gather_;
  mutable runtime::Workspace workspace_;
  double range_step_ = 0, velocity_step_ = 0;
  int64_t beams_ = 0;
  std::optional<fft::Plan> beamformer_;
};

RadarChain::RadarChain(const RangeDoppler& map, const Cfar& cfar, const Radar& radar,
                       const Device& device, const Options& options)
    : state_(std::make_shared<State>(map, cfar, radar, site_for(device, map.precision, options))) {}

std::vector<Target> RadarChain::detect(DevicePointer samples, DevicePointer map,
                                       const Stream& stream) const {
  return state_->detect(samples, map, stream);
}

std::vector<Target> RadarChain::detect(fft::HostInput samples, fft::HostOutput map) const {
  const Passage& passage = state_->maker.passage();
  runtime::Visit visit(device());
  const DevicePointer from = visit.input(passage.in, samples);
  auto targets = detect(from, map.bytes.empty() ? DevicePointer() : visit.output(passage.out, map));
  visit.finish();
  return targets;
}

const Sizes& RadarChain::map_shape() const { return state_->maker.passage().result_shape; }

std::vector<double> RadarChain::ranges() const {
  std::vector<double> ranges(state_->maker.columns());
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = state_->range_at(static_cast<double>(i));
  return ranges;
}

std::vector<double> RadarChain::velocities() const {
  std::vector<double> velocities(state_->maker.rows());
  for (int64_t i = 0; i < std::ssize(velocities); ++i)
    velocities[i] = state_->velocity_at(static_cast<double>(state_->bin_of(i)));
  return velocities;
}

const Device& RadarChain::device() const { return state_->device; }

}  // namespace undula::signal

#pragma once

#include <array>
#include <undula/signal.hpp>

/// From a radar's samples to its targets. Arrays and threads are as in signal.hpp.
namespace undula::signal {

using Waveform = std::vector<std::complex<double>>;

/// A linear matched filter along the last axis. An echo that starts at sample k peaks at point k.
struct PulseCompression {
  Samples samples;
  Waveform waveform;
  Precision precision = Precision::float32;
  Window taper{"none"};  ///< Over the waveform.
  Mode mode = Mode::lags;
};

class UNDULA_API PulseCompressor {
 public:
  explicit PulseCompressor(const PulseCompression& compression, const Device& device = Device(),
                           const Options& options = {});

  /// The result is complex.
  void execute(DevicePointer samples, DevicePointer result, const Stream& stream = {}) const;
  void execute(fft::HostInput samples, fft::HostOutput result) const;

  const std::vector<std::int64_t>& result_shape() const;
  const Device& device() const;
  std::int64_t workspace_bytes() const;
  std::string describe() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

struct RangeDoppler {
  Samples samples;  ///< [frame, channel, pulse, sample], or the last three or two of those.
  Precision precision = Precision::float32;
  Waveform waveform{};  ///< Of a pulsed radar. With none, the samples are an FMCW radar's beats.
  /// By default Hann's over beats, and none over a waveform.
  std::optional<Window> range_window{};
  Window doppler_window{};
  /// The lengths of the transforms, where they are padded. A pulsed radar has none for range.
  std::int64_t range_size = 0, doppler_size = 0;
  /// Takes from each range its mean over the pulses, as the Doppler window weighs them.
  bool removes_clutter = false;
  bool shifts = true;          ///< Whether zero Doppler is in row n / 2, and not in row 0.
  bool sums_channels = false;  ///< Their powers. The result then lacks that axis.
  fft::Result result = fft::Result::power;
};

/// What noise is like in a map of powers.
struct Noise {
  std::int64_t channels = 1;  ///< How many independent powers each cell is the sum of.
  /// Of the amplitudes in cells 1, 2, ... apart: from row to row, and along a row.
  std::array<std::vector<std::complex<double>>, 2> correlation{};
  std::vector<double> row_power{};  ///< Where it is not the same in all rows.
};

/// Gives [frame, channel, Doppler, range], without scaling.
class UNDULA_API RangeDopplerPlan {
 public:
  explicit RangeDopplerPlan(const RangeDoppler& map, const Device& device = Device(),
                            const Options& options = {});

  void execute(DevicePointer samples, DevicePointer result, const Stream& stream = {}) const;
  void execute(fft::HostInput samples, fft::HostOutput result) const;

  const std::vector<std::int64_t>& result_shape() const;
  const Device& device() const;
  std::int64_t workspace_bytes() const;
  /// What white noise in the samples becomes.
  const Noise& noise() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

struct Cfar {
  enum class Method { cell_averaging, ordered_statistic };
  static constexpr int kAutomatic = -1;

  double false_alarm_rate = 1e-6;  ///< For each cell.
  Method method = Method::cell_averaging;
  /// The cells on each side, across rows and along one. Left automatic, they suit the noise.
  std::array<int, 2> guard{kAutomatic, kAutomatic}, training{kAutomatic, kAutomatic};
  double quantile = 0.75;    ///< Of the training cells, for the ordered statistic.
  bool groups_peaks = true;  ///< Whether only a cell above its eight neighbours counts.
  bool wraps_rows = true;    ///< Whether the first row follows the last, as Doppler bins do.
};

struct Detection {
  std::int64_t frame, row, column;
  double fine_row, fine_column;  ///< Interpolated between cells.
  double power, noise;           ///< The cell's, and the mean that its training cells imply.
};

/// Finds cells above their surroundings in row-major powers of shape [frame, row, column]. For
/// lines of cells, give each frame one row.
class UNDULA_API CfarPlan {
 public:
  CfarPlan(std::array<std::int64_t, 3> shape, const Cfar& cfar, const Noise& noise = {},
           Precision precision = Precision::float32, const Device& device = Device(),
           const Options& options = {});

  /// In the order of their cells. This waits for the stream.
  std::vector<Detection> detect(DevicePointer powers, const Stream& stream = {}) const;
  std::vector<Detection> detect(fft::HostInput powers) const;

  /// How many times the mean or the quantile of its training cells a detection exceeds.
  double threshold() const;
  std::int64_t workspace_bytes() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

/// In SI units. What is left 0 is not known.
struct Radar {
  double sample_rate = 0;
  double slope = 0;  ///< Of an FMCW sweep, in Hz/s.
  double carrier = 0;
  double pulse_interval = 0;     ///< Between the pulses of one channel.
  double first_range = 0;        ///< Of range bin 0.
  double element_spacing = 0.5;  ///< In wavelengths, of channels that lie in a line.
  /// How many take turns within a pulse interval, each with an equal run of the channels.
  int transmitters = 1;
};

struct Target {
  std::int64_t frame, range_bin, doppler_bin;  ///< The Doppler bin has a sign.
  double fine_range_bin, fine_doppler_bin;
  /// In metres, in m/s away from the radar, and in degrees towards the channels that lead in phase
  /// if those are the last. Each is NaN where the radar's description does not tell it.
  double range, velocity, angle;
  double power, snr;  ///< The second is in dB.
};

/// Range and Doppler processing, the sum of the channels' powers, CFAR and angles.
class UNDULA_API RadarChain {
 public:
  explicit RadarChain(const RangeDoppler& map, const Cfar& cfar = {}, const Radar& radar = {},
                      const Device& device = Device(), const Options& options = {});

  /// `map` gets the powers, if it is given. This waits for the stream.
  std::vector<Target> detect(DevicePointer samples, DevicePointer map = {},
                             const Stream& stream = {}) const;
  std::vector<Target> detect(fft::HostInput samples, fft::HostOutput map = {}) const;

  const std::vector<std::int64_t>& map_shape() const;
  /// Of the map's columns and rows, or NaN.
  std::vector<double> ranges() const;
  std::vector<double> velocities() const;
  const Device& device() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace undula::signal

#pragma once

#include <undula/fft.hpp>

/// Convolutions and spectra. Results are row-major. As in fft::Plan, device arrays are given by the
/// element whose indices are all zero, host arrays from their lowest address, and any number of
/// threads may use one plan.
namespace undula::signal {

struct Options {
  /// The most CPU threads to use. 0 means one for each core.
  int threads = 0;
};

/// How an input lies in memory.
struct Samples {
  std::vector<std::int64_t> shape;
  bool is_complex = false;
  std::vector<std::int64_t> strides{};  ///< In elements. Row-major if left empty.
  Element element = Element::native;
};

struct UNDULA_API Window {
  /// "none", "hann", "hamming", "blackman", "blackmanharris", "nuttall", "flattop", "kaiser:BETA",
  /// "tukey[:SHARE]" or "taylor[:SIDELOBE_DB]".
  std::string name = "hann";
  std::vector<double> values{};  ///< If given, these stand for the name.

  /// Spectra take the periodic form, and tapers the symmetric one.
  std::vector<double> sampled(std::int64_t count, bool is_periodic = true) const;
};

/// Which part of the result is kept. The first three are SciPy's.
enum class Mode {
  full,
  same,
  valid,
  lags,  ///< As many points as the signal has, from where the kernel lies on its start.
};

struct Convolution {
  Samples signal, kernel;  ///< Of one rank.
  Precision precision = Precision::float32;
  Mode mode = Mode::full;
  /// All of them, if this is left out. Along the others the two broadcast.
  std::optional<std::vector<int>> axes{};
  bool correlates = false;  ///< Whether the kernel is reversed and conjugated.
};

/// A linear convolution, by one padded transform or by overlap-save.
class UNDULA_API ConvolutionPlan {
 public:
  explicit ConvolutionPlan(const Convolution& convolution, const Device& device = Device(),
                           const Options& options = {});

  /// The result is complex if either input is.
  void execute(DevicePointer signal, DevicePointer kernel, DevicePointer result,
               const Stream& stream = {}) const;
  void execute(fft::HostInput signal, fft::HostInput kernel, fft::HostOutput result) const;

  const std::vector<std::int64_t>& result_shape() const;
  const Device& device() const;
  std::int64_t workspace_bytes() const;
  std::string describe() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

/// Transforms of overlapping segments of the rows of a [row, time] array, as SciPy defines them.
struct Spectra {
  enum class Trend { none, constant, linear };
  enum class Scaling { density, spectrum };

  Samples samples;
  Precision precision = Precision::float32;
  std::int64_t segment = 256;
  std::int64_t overlap = 128;
  std::int64_t size = 0;  ///< Of a transform, if longer than a segment.
  Window window{};
  Trend removed = Trend::constant;
  bool is_one_sided = true;  ///< Only real samples can be.
  Scaling scaling = Scaling::density;
  double sample_rate = 1;
  fft::Result result = fft::Result::power;
  /// Gives Welch's mean power [row, frequency] in place of a spectrogram [segment, row, frequency].
  bool averages = false;
};

class UNDULA_API SpectraPlan {
 public:
  explicit SpectraPlan(const Spectra& spectra, const Device& device = Device(),
                       const Options& options = {});

  void execute(DevicePointer samples, DevicePointer result, const Stream& stream = {}) const;
  void execute(fft::HostInput samples, fft::HostOutput result) const;

  const std::vector<std::int64_t>& result_shape() const;
  const Device& device() const;
  std::int64_t workspace_bytes() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace undula::signal

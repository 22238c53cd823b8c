#pragma once

#include <array>
#include <complex>
#include <optional>
#include <undula/fft.hpp>

/// Radio links: from taps to frequency responses and SINR. In the memory of a device that has no
/// float64, a delay of that precision is two floats that add up to it.
namespace undula::channel {

using fft::HostInput;
using fft::HostOutput;

/// Tap p has the delay (first + p) / rate.
struct SampleGrid {
  double rate = 1;
  std::int64_t first = 0;
};

/// H[..., k] = sum over p of gains[..., p] exp(-2 pi i frequencies[k] delays[..., p]).
/// The result is row-major.
struct Response {
  std::vector<double> frequencies;
  /// Of the gains, with the paths last.
  std::vector<std::int64_t> shape;
  /// It broadcasts to `shape`, and is that if left empty. Gains that share delays share work.
  std::vector<std::int64_t> delay_shape{};
  /// In elements. Row-major if left empty.
  std::vector<std::int64_t> gain_strides{}, delay_strides{};
  Precision precision = Precision::float32;
  Precision delay_precision = Precision::float32;
  /// Takes the place of the delays, and lets the planner choose an FFT.
  std::optional<SampleGrid> grid{};
  /// Axes of the result over which its mean power is made 1: the last, and neighbours of it or of
  /// each other.
  std::vector<int> normalized_axes{};
  /// Goes back from [..., K] to [..., P], with the conjugate phasors. `gain_strides` are then the
  /// input's.
  bool adjoint = false;
};

/// Links that each have their own paths, antennas and frequencies. Their gains, as [pair][path],
/// lie one after another, and so do their results, as [pair][frequency].
struct RaggedResponse {
  std::vector<double> frequencies;
  /// Link i has the delays from path_offsets[i] up to path_offsets[i + 1].
  std::vector<std::int64_t> path_offsets;
  /// For each link, or one for all.
  std::vector<std::int64_t> antenna_pairs{1};
  /// For each link, the first of its frequencies and their number. All of them, if left empty.
  std::vector<std::array<std::int64_t, 2>> allocations{};
  Precision precision = Precision::float32;
  Precision delay_precision = Precision::float32;
};

/// For each link, where its gains or its results start, and then how many there are in all.
struct RaggedLayout {
  std::vector<std::int64_t> gains, results;
};
UNDULA_API RaggedLayout layout_of(const RaggedResponse& response);

struct Options {
  /// The most CPU threads to use. 0 means one for each core.
  int threads = 0;
  /// Whether to time a sample grid's direct sum against its FFT, in place of estimating them.
  bool measure = false;
  /// Whether delays that are not finite are refused. On a GPU the call then waits for the stream's
  /// earlier work, unless it is being captured.
  bool checks_delays = true;
};

/// Any number of threads may use one plan, or its copies, at once.
class UNDULA_API ResponsePlan {
 public:
  explicit ResponsePlan(const Response& response, const Device& device = Device(),
                        const Options& options = {});
  explicit ResponsePlan(const RaggedResponse& response, const Device& device = Device(),
                        const Options& options = {});

  /// Enqueues the work on arrays of the plan's device. Each pointer is to the element whose indices
  /// are all zero.
  void execute(DevicePointer gains, DevicePointer delays, DevicePointer result,
               const Stream& stream = {}) const;
  /// The same for the host's memory, on whichever device. It waits for the result.
  void execute(HostInput gains, HostInput delays, HostOutput result) const;

  const Device& device() const;
  std::string describe() const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

/// A downlink whose gains are [user][sector][receive antenna][transmit antenna][path].
struct Reception {
  std::vector<double> frequencies;
  std::array<std::int64_t, 5> shape{};
  /// For each user, its sector.
  std::vector<std::int64_t> serving{};
  /// The power of the noise at an antenna, for each user or one for all.
  std::vector<double> noise{1};
  /// Whether the delays are [path], in place of [user][sector][path].
  bool shares_delays = false;
  Precision precision = Precision::float32;
  Precision delay_precision = Precision::float32;
};

/// What the sectors send in one slot.
struct Schedule {
  int layers = 1;
  /// [sector][subband][transmit antenna][layer]. A layer of zeros is not sent.
  std::vector<std::complex<double>> precoders{};
  /// How many frequencies a subband has, but for the last. 0 means all of them.
  std::int64_t subband_size = 0;
  /// [user][subband][layer]: whether that layer of its sector is meant for the user. The others
  /// interfere. All are, if this is left empty.
  std::vector<std::uint8_t> allocation{};
  /// If given, [user][subband][transmit antenna][layer]: what a user's sector would send to it.
  /// This replaces that sector's precoder for that user alone.
  std::vector<std::complex<double>> own_precoders{};
  /// EESM's parameter, for each user or one for all.
  std::vector<double> beta{1};
};

/// Each layer's SINR behind an LMMSE receiver, and each user's effective SINR by EESM, as plain
/// ratios. What is not allocated is 0. H is never stored. Calls take turns.
class UNDULA_API SinrPlan {
 public:
  explicit SinrPlan(const Reception& reception, const Device& device = Device(),
                    const Options& options = {});

  /// `sinr` is [user][layer][frequency] and `effective` is [user], in the plan's precision. This
  /// waits for the stream's earlier work, and enqueues its own.
  void execute(DevicePointer gains, DevicePointer delays, const Schedule& schedule,
               DevicePointer sinr, DevicePointer effective, const Stream& stream = {}) const;
  void execute(HostInput gains, HostInput delays, const Schedule& schedule, HostOutput sinr,
               HostOutput effective) const;

  const Device& device() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace undula::channel

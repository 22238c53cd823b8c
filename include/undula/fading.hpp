#pragma once

#include <undula/channel.hpp>

/// The channel models of 3GPP TR 38.901 and TS 36.101, made on the device.
namespace undula::channel {

/// The powers of its taps add up to 1.
struct TappedDelayLine {
  /// "TDL-A" to "TDL-E", or "EPA", "EVA" and "ETU", which have delays of their own.
  std::string profile = "TDL-A";
  double delay_spread = 100e-9;
  /// The largest shift, in Hz.
  double doppler = 0;
  std::int64_t receivers = 1, transmitters = 1;
  /// Row-major Hermitian matrices. Antennas are independent where these are left empty.
  std::vector<std::complex<double>> receive_correlation{}, transmit_correlation{};
};

/// Sets the correlations to those of TS 36.101 for a downlink: "low", "medium" or "high".
UNDULA_API void correlate(TappedDelayLine& line, std::string_view level);

/// `dual` is vertical and horizontal, and `cross` is slanted by 45 degrees each way.
enum class Polarization { vertical, horizontal, dual, cross };

/// A planar array that faces along x before it is turned. Its antennas are in the order
/// [polarisation][column][row], with columns along y and rows along z.
struct AntennaArray {
  std::int64_t rows = 1, columns = 1;
  Polarization polarization = Polarization::vertical;
  /// Whether elements have the sector pattern of TR 38.901, table 7.3-1, or none.
  bool is_directional = false;
  /// In wavelengths.
  double row_spacing = 0.5, column_spacing = 0.5;
  /// In radians: about z, then down, then about the way that it faces.
  double bearing = 0, downtilt = 0, slant = 0;

  std::int64_t size() const { return rows * columns * (polarization < Polarization::dual ? 1 : 2); }
};

struct ClusteredDelayLine {
  /// "CDL-A" to "CDL-E".
  std::string profile = "CDL-A";
  double delay_spread = 100e-9;
  double carrier = 3.5e9;
  AntennaArray station{}, terminal{};
  /// Of the terminal, in m/s. Each link draws a level direction, unless `velocity` is given.
  double speed = 0;
  std::optional<std::array<double, 3>> velocity{};
  /// Whether the terminal transmits.
  bool is_uplink = false;
};

/// Which links to make. A link depends on the seed and its number, and not on the device, the
/// precision or the other links, but for rounding.
struct Draw {
  std::int64_t links = 1;
  std::uint64_t seed = 0;
  std::int64_t first_link = 0;
  Precision precision = Precision::float32;
};

class Generator;

/// Gains as a function of time. Calls take turns.
class UNDULA_API Fading {
 public:
  explicit Fading(const TappedDelayLine& line, const Draw& draw = {},
                  const Device& device = Device(), int threads = 0);
  explicit Fading(const ClusteredDelayLine& line, const Draw& draw = {},
                  const Device& device = Device(), int threads = 0);

  /// Links, receive antennas, transmit antennas and paths.
  std::array<std::int64_t, 4> shape() const;
  /// For each path, in seconds.
  const std::vector<double>& delays() const;

  /// Writes [time] followed by the shape. This waits for the stream's earlier work, and enqueues
  /// its own.
  void generate(std::span<const double> times, DevicePointer gains,
                const Stream& stream = {}) const;
  void generate(std::span<const double> times, HostOutput gains) const;

  const Device& device() const;

 private:
  std::shared_ptr<Generator> generator_;
};

}  // namespace undula::channel

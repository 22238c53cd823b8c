#pragma once

#include <functional>
#include <undula/fading.hpp>
#include <undula/ranks.hpp>
#include <undula/results.hpp>

/// The downlink of a cellular network. docs/networks.md explains each setting.
namespace undula::channel {

enum class Environment { urban_macro, urban_micro };

/// The loss into buildings. `automatic` is `legacy` below 6 GHz, and `low_loss` from there on.
enum class Building { automatic, legacy, low_loss, high_loss };

/// Sites of three sectors on a hexagonal grid. What is left out follows the environment.
struct Layout {
  Environment environment = Environment::urban_macro;
  int release = 19;  ///< Of TR 38.901's tables: 16 or 19.
  int rings = 2;
  bool wraps_around = true;
  std::optional<double> site_distance{}, site_height{}, least_distance{};
  std::int64_t users_per_sector = 10;
  double indoor_share = 0.8;
  Building building = Building::automatic;
  double speed = 3 / 3.6;
};

/// The caller's own links, in place of a layout and its fading.
struct Taps {
  /// Slots, users, sectors, receive antennas, transmit antennas and paths. The slots repeat.
  std::array<std::int64_t, 6> shape{};
  std::vector<std::complex<double>> gains{};
  /// [path] or [user][sector][path].
  std::vector<double> delays{};
  /// For each user. Left empty, the sector with the most power.
  std::vector<std::int64_t> serving{};
};

struct Scenario {
  std::uint64_t seed = 0;
  Precision precision = Precision::float32;
  double carrier = 3.5e9;
  std::int64_t subcarriers = 1200;
  double spacing = 15e3;
  double slot_duration = 1e-3;

  Layout layout{};
  /// A sector's bearing is added to that of its place in the site. Users turn at random.
  AntennaArray sector{.columns = 2,
                      .polarization = Polarization::cross,
                      .is_directional = true,
                      .downtilt = 0.20943951023931956};
  AntennaArray user{.polarization = Polarization::dual};
  /// Of a sector over the whole band, in dBm: by default 49 for a macro cell and 44 for a micro.
  std::optional<double> power{};
  double noise_figure = 9;  ///< In dB.

  /// "38.901" for the clusters of section 7.5, or the profile of a tapped or clustered delay line.
  std::string fading = "38.901";
  double delay_spread = 300e-9;
  std::string correlation = "low";
  std::optional<Taps> taps{};

  /// For simulate() alone.
  std::int64_t slots = 10;
  int layers = 2;
  double beta = 1;
};

/// One of so many nearly equal runs of the users.
struct Share {
  int part = 0, parts = 1;
};

/// Precoders whose squares add up to 1 send a sector's whole power. Use a network from one thread
/// at a time. Given a share, it has only those users, though `drop` tells of all.
class UNDULA_API Network {
 public:
  explicit Network(const Scenario& scenario, const Device& device = Device(), int threads = 0,
                   const Share& share = {});
  ~Network();
  Network(Network&&) noexcept;
  Network& operator=(Network&&) noexcept;

  const Reception& reception() const;
  std::int64_t first_user() const;
  /// Places, path losses and the other things that do not change from slot to slot.
  const Results& drop() const;

  std::int64_t slot() const;
  void seek(std::int64_t slot);
  /// Each user's effective SINR in this slot, after which the next begins.
  std::vector<double> step(const Schedule& schedule);
  /// [user][layer][frequency], of the last step.
  Dataset sinr() const;

  /// This slot's H from each user's own sector, as [user][receive][transmit][frequency], at
  /// frequencies that are counted from the carrier.
  Dataset serving_response(const std::vector<double>& frequencies);
  /// This slot's gains, in the shape of the reception, and their delays.
  Dataset gains();
  Dataset delays() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Runs the scenario's slots. Each user is given the wideband precoder that suits it best, while
/// every other sector serves its own users in turn. `progress` is told each slot's number.
/// With `ranks`, each has a share of the users, and only the first gets their SINR.
UNDULA_API Results simulate(const Scenario& scenario, const Device& device = Device(),
                            int threads = 0, const std::function<void(std::int64_t)>& progress = {},
                            std::shared_ptr<Ranks> ranks = {});

}  // namespace undula::channel

#include "channel/antennas.hpp"
#include "channel/draws.hpp"
#include "channel/generator.hpp"
#include "runtime/buffers.hpp"

namespace undula::channel {
namespace {

// Table 7.5-3, each with either sign, and the part of a split cluster that it is in (table 7.5-5).
constexpr std::array kOffsets{0.0447, 0.1413, 0.2492, 0.3715, 0.5129,
                              0.6797, 0.8844, 1.1481, 1.5195, 2.1551};
constexpr std::array kParts{1, 1, 1, 1, 2, 2, 3, 3, 2, 1};

// For each kind of path, orders of its rays. Each of a path's four angles picks one, which couples
// them at random.
std::vector<double> shuffled_offsets() {
  std::vector<double> all;
  for (int part = 0; part < std::ssize(kRayCounts); ++part) {
    std::vector<double> offsets;
    for (size_t i = 0; i < kOffsets.size(); ++i) {
      if (part == 0 || kParts[i] == part)
        offsets.insert(offsets.end(), {kOffsets[i], -kOffsets[i]});
    }
    Draws draws(0, Purpose::shuffles, part);
    for (int shuffle = 0; shuffle < kShuffles; ++shuffle) {
      for (int i = kRayCounts[part]; i > 1; --i) std::swap(offsets[i - 1], offsets[draws.below(i)]);
      all.append_range(offsets);
      all.resize(all.size() + kRays + 1 - offsets.size());
    }
  }
  return all;
}

template <class Record>
Buffer reals_of(const runtime::Site& site, const std::vector<Record>& records) {
  return real_buffer(site.device, site.precision,
                     {reinterpret_cast<const double*>(records.data()),
                      records.size() * sizeof(Record) / sizeof(double)});
}

class RayGenerator final : public Generator {
 public:
  RayGenerator(const RayScene& scene, const Draw& draw, const Device& device, int threads)
      : Generator(draw, device, threads) {
    const AntennaArray& receiver = scene.is_uplink ? scene.station : scene.terminal;
    const AntennaArray& transmitter = scene.is_uplink ? scene.terminal : scene.station;
    shape = {std::ssize(scene.links), receiver.size(), transmitter.size(), 0};
    for (const Profile& profile : scene.profiles)
      shape[3] = std::max(shape[3], std::ssize(profile.clusters));
    const RayTile tile = ray_tile(shape[1], shape[2]);
    parts_ = ceil_div(shape[1], tile.receivers) * ceil_div(shape[2], tile.transmitters);
    function_.emplace(site, rays_kernel(tile),
                      shape[3] <= 16 ? runtime::TeamShape{16, 8} : runtime::TeamShape{8, 16});
    add_links(scene);
    add_paths(scene);
    tables_.push_back(reals_of(site, shuffled_offsets()));
    std::vector<AntennaRecord> antennas = antennas_of(transmitter);
    antennas.resize(round_up(shape[2], tile.transmitters));
    for (const AntennaRecord& antenna : antennas_of(receiver)) antennas.push_back(antenna);
    antennas.resize(antennas.size() + tile.receivers);
    tables_.push_back(reals_of(site, antennas));
    for (size_t link = 0; link < (scene.profiles.size() == 1 ? 1 : scene.links.size()); ++link) {
      for (const Cluster& path :
           scene.profiles[scene.profiles.size() == 1 ? 0 : scene.links[link].profile].clusters)
        delays.push_back(path.delay);
      delays.resize((link + 1) * shape[3]);
    }
  }

 private:
  void add_links(const RayScene& scene) {
    constexpr double kToLogarithm = std::numbers::ln10 / 20;
    std::vector<RayLinkRecord> records;
    std::vector<std::array<int64_t, 2>> sources;
    for (const RayLink& link : scene.links) {
      const Profile& profile = scene.profiles[link.profile];
      std::array ends{link.terminal, link.station};
      for (size_t end = 0; end < 2; ++end) {
        ends[end].azimuth_spread = profile.spreads[2 * end] / 360;
        ends[end].zenith_spread = profile.spreads[2 * end + 1] / 360;
      }
      if (scene.is_uplink) std::swap(ends[0], ends[1]);
      records.push_back({ends[0], ends[1], link.amplitude, -profile.cross_ratio * kToLogarithm,
                         profile.cross_deviation * kToLogarithm,
                         std::remainder(link.specular_turns, 1)});
      sources.push_back({link.profile, link.stream});
    }
    tables_.push_back(reals_of(site, records));
    tables_.push_back(buffer_of(site.device, sources));
  }

  void add_paths(const RayScene& scene) {
    const int64_t paths = shape[3];
    std::vector<double> table(scene.profiles.size() * kPathRows * paths);
    std::vector<std::uint32_t> kinds(scene.profiles.size() * paths);
    for (size_t number = 0; number < scene.profiles.size(); ++number) {
      const Profile& profile = scene.profiles[number];
      for (size_t path = 0; path < profile.clusters.size(); ++path) {
        const Cluster& cluster = profile.clusters[path];
        const auto at = [&](int row) -> double& {
          return table[(number * kPathRows + row) * paths + path];
        };
        for (int a = 0; a < 4; ++a)
          at(a) = std::remainder(cluster.angles[scene.is_uplink ? a ^ 2 : a] / 360, 1);
        at(kRayCount) = kRayCounts[cluster.part];
        at(kAmplitude) = std::sqrt(cluster.power / at(kRayCount));
        at(kSpecular) = path == 0 ? std::sqrt(profile.specular) : 0;
        kinds[number * paths + path] = cluster.part;
      }
    }
    tables_.push_back(reals_of(site, table));
    tables_.push_back(buffer_of(site.device, kinds));
  }

  void enqueue(DevicePointer times, int64_t count, DevicePointer gains, void* stream) override {
    const int64_t items = count * shape[0] * parts_;
    function_.value().launch(
        items, 3e4 * static_cast<double>(items),
        {gains, tables_[0].pointer(), tables_[2].pointer(), tables_[1].pointer(),
         tables_[3].pointer(), tables_[4].pointer(), tables_[5].pointer(), times, shape[0], parts_,
         key_[0], key_[1], first_link_, shape[1], shape[2], shape[3]},
        stream);
  }

  int64_t parts_ = 1;
  std::optional<runtime::TeamFunction> function_;
  std::vector<Buffer> tables_;  // Links, sources, paths, kinds, shuffles and antennas.
};

}  // namespace

std::unique_ptr<Generator> ray_generator(const RayScene& scene, const Draw& draw,
                                         const Device& device, int threads) {
  return std::make_unique<RayGenerator>(scene, draw, device, threads);
}

}  // namespace undula::channel

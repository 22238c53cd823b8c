#include "channel/clusters.hpp"

#include <algorithm>

#include "channel/math/kernels.hpp"

namespace undula::channel {
namespace {

double cubic(double x, const std::array<double, 4>& factors) {
  return factors[0] + x * (factors[1] + x * (factors[2] + x * factors[3]));
}

// Equations 7.5-1 to 7.5-6. Those 25 dB below the strongest are left without power.
std::vector<Cluster> delays_and_powers(const Statistics& statistics, double spread, Draws& draws) {
  std::vector<Cluster> clusters(statistics.clusters);
  for (Cluster& cluster : clusters)
    cluster.delay = -statistics.delay_scaling * spread * std::log(draws.uniform());
  std::ranges::sort(clusters, {}, &Cluster::delay);
  const double first = clusters[0].delay;
  double total = 0;
  for (Cluster& cluster : clusters) {
    cluster.delay -= first;
    total += cluster.power =
        std::exp(-cluster.delay * (1 - 1 / statistics.delay_scaling) / spread) *
        from_decibels(statistics.cluster_shadowing * draws.normal());
  }
  const double least = std::ranges::max(clusters, {}, &Cluster::power).power * from_decibels(-25);
  for (Cluster& cluster : clusters)
    cluster.power = cluster.power < least ? 0 : cluster.power / total;
  return clusters;
}

// Equations 7.5-9 to 7.5-19, for one of the four angles.
void draw_angles(Profile& profile, int angle, double spread, double scaling, double middle,
                 Draws& draws) {
  std::vector<double> powers;
  powers.reserve(profile.clusters.size());
  for (const Cluster& cluster : profile.clusters) powers.push_back(cluster.power);
  powers[0] += profile.specular;
  const double strongest = std::ranges::max(powers);
  for (size_t n = 0; n < powers.size(); ++n) {
    const double weakness = -std::log(std::max(powers[n] / strongest, 1e-6));
    const double away = spread / scaling * (angle % 2 == 0 ? std::sqrt(weakness) / 0.7 : weakness);
    const double sign = draws.uniform() < 0.5 ? -1 : 1;
    const double offset = sign * away + spread / 7 * draws.normal();
    if (n == 0 && profile.specular > 0) middle -= offset;
    profile.clusters[n].angles[angle] = middle + offset;
  }
}

void split_strongest(std::vector<Cluster>& clusters, double spread) {
  const auto whole_power = [](const Cluster& cluster) {
    return cluster.part == 0 ? cluster.power : -1;
  };
  for (int split = 0; split < 2; ++split) {
    const auto index = std::ranges::max_element(clusters, {}, whole_power) - clusters.begin();
    const Cluster whole = clusters[index];
    for (int part = 1; part <= 3; ++part) {
      (part == 1 ? clusters[index] : clusters.emplace_back()) =
          Cluster{whole.delay + 1.28 * (part - 1) * spread, whole.power * kRayCounts[part] / kRays,
                  whole.angles, part};
    }
  }
  std::ranges::stable_sort(clusters, {}, &Cluster::delay);
}

}  // namespace

Profile draw_clusters(const Propagation& propagation, const Drop::SiteLink& link, Draws draws) {
  const Statistics& statistics = propagation.statistics(link.condition);
  const Propagation::Departure departure =
      propagation.zenith_departure(link.geometry, link.has_sight);
  Profile profile{delays_and_powers(statistics, link.parameters[kDelaySpread], draws),
                  0,
                  {statistics.cluster_asa, statistics.cluster_zsa, statistics.cluster_asd,
                   0.375 * std::pow(10, departure.mean)},
                  statistics.cross_ratio,
                  statistics.cross_deviation};
  std::array scalings{statistics.azimuth_scaling, statistics.zenith_scaling};
  if (link.condition == Condition::line_of_sight) {
    const double rice = link.parameters[kRice];
    profile.specular = 1 - 1 / (1 + from_decibels(rice));
    for (Cluster& cluster : profile.clusters) {
      cluster.delay /= cubic(rice, {0.7705, -0.0433, 0.0002, 0.000017});
      cluster.power *= 1 - profile.specular;
    }
    scalings[0] *= cubic(rice, {1.1035, -0.028, -0.002, 0.0001});
    scalings[1] *= cubic(rice, {1.3086, 0.0339, -0.0077, 0.0002});
  }
  Angles middles = link.direct;
  if (link.condition == Condition::indoor) middles[1] = 90;
  middles[3] += departure.offset;
  constexpr std::array kSpreads{kAsa, kZsa, kAsd, kZsd};
  for (int angle = 0; angle < 4; ++angle)
    draw_angles(profile, angle, link.parameters[kSpreads[angle]], scalings[angle % 2],
                middles[angle], draws);
  split_strongest(profile.clusters, statistics.cluster_delay_spread);
  return profile;
}

Profile aimed(Profile profile, const Angles& direct) {
  for (int angle = 0; angle < 4; ++angle) {
    std::complex<double> mean =
        std::polar(profile.specular, profile.clusters[0].angles[angle] * kDegree);
    for (const Cluster& cluster : profile.clusters)
      mean += std::polar(cluster.power, cluster.angles[angle] * kDegree);
    for (Cluster& cluster : profile.clusters)
      cluster.angles[angle] += direct[angle] - std::arg(mean) / kDegree;
  }
  return profile;
}

}  // namespace undula::channel

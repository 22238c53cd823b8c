#include "channel/drop.hpp"

#include <algorithm>

#include "channel/antennas.hpp"
#include "core/error.hpp"
#include "core/jobs.hpp"

namespace undula::channel {
namespace {

using Point = std::complex<double>;
using std::int64_t;

constexpr double kFloorHeight = 3;
constexpr double kHeadHeight = 1.5;

// The sectors of a site face three of its six neighbours.
double sector_bearing(int64_t sector) {
  return (30 + 120 * static_cast<double>(sector % kSectorsPerSite)) * kDegree;
}
Point neighbour(int way) { return std::polar(1.0, (30 + 60 * way) * kDegree); }

bool is_macro(const Layout& layout) { return layout.environment == Environment::urban_macro; }
double least_distance(const Layout& layout) {
  return layout.least_distance.value_or(is_macro(layout) ? 35 : 10);
}

void check(const Scenario& scenario, double site_distance, double site_height) {
  const Layout& layout = scenario.layout;
  require(0.5e9 <= scenario.carrier && scenario.carrier <= 100e9,
          "TR 38.901 holds from 0.5 to 100 GHz, and the carrier is at {}",
          with_unit(scenario.carrier, "Hz"));
  require(layout.release == 16 || layout.release == 19, "the release must be 16 or 19, not {}",
          layout.release);
  require(0 <= layout.rings && layout.rings <= 30, "there must be from 0 to 30 rings, not {}",
          layout.rings);
  const int64_t sectors = kSectorsPerSite * (1 + 3 * layout.rings * (layout.rings + 1));
  require(0 < layout.users_per_sector && layout.users_per_sector <= (1 << 24) / (sectors * sectors),
          "{} users for each of {} sectors is not from 1 to 2^24 links", layout.users_per_sector,
          sectors);
  require(0 <= layout.indoor_share && layout.indoor_share <= 1,
          "the share of users indoors must be from 0 to 1, not {}", layout.indoor_share);
  require(0 <= layout.speed && layout.speed < 1e5, "users cannot move at {} m/s", layout.speed);
  require(1 < site_height && site_height < 1e4, "a site cannot be {} m high", site_height);
  require(least_distance(layout) >= 1, "users must keep 1 m or more from a site, not {} m",
          least_distance(layout));
  require(2 * least_distance(layout) + 50 < site_distance && site_distance < 1e6,
          "sites {} m apart leave no room for users who keep {} m from them, and 25 m more indoors",
          site_distance, least_distance(layout));
  check_array(scenario.sector, "sector");
  check_array(scenario.user, "user");
}

}  // namespace

// A random field whose correlation is exp(-distance), as a sum of waves drawn from its spectrum.
// That takes linear time, where a matrix over all users would take cubic.
struct Drop::Field {
  static constexpr int kWaves = 48;

  explicit Field(Draws draws) {
    for (auto& [wave, phase] : waves) {
      const double number = std::sqrt(1 / std::pow(draws.uniform(), 2) - 1);
      wave = std::polar(number, draws.angle());
      phase = draws.angle();
    }
  }

  double at(Point place) const {
    double sum = 0;
    for (const auto& [wave, phase] : waves)
      sum += std::cos(wave.real() * place.real() + wave.imag() * place.imag() + phase);
    return sum * std::sqrt(2.0 / kWaves);
  }

  std::array<std::pair<Point, double>, kWaves> waves;
};

Drop::Drop(const Scenario& scenario, int threads)
    : propagation(scenario.layout, scenario.carrier),
      seed_(scenario.seed),
      sector_(scenario.sector),
      user_(scenario.user),
      site_distance_(scenario.layout.site_distance.value_or(is_macro(scenario.layout) ? 500 : 200)),
      images_{0} {
  const Layout& layout = scenario.layout;
  const double height = layout.site_height.value_or(is_macro(layout) ? 25 : 10);
  check(scenario, site_distance_, height);
  const auto along = [&](int way, int first, int second) {
    return site_distance_ * (1.0 * first * neighbour(way) + 1.0 * second * neighbour(way + 1));
  };
  sites.push_back({0, 0, height});
  for (int ring = 1; ring <= layout.rings; ++ring) {
    for (int i = 0; i < 6 * ring; ++i) {
      const Point place = along(i / ring, ring - i % ring, i % ring);
      sites.push_back({place.real(), place.imag(), height});
    }
  }
  for (int way = 0; way < 6 && layout.wraps_around; ++way)
    images_.push_back(along(way, layout.rings + 1, layout.rings));
  for (int64_t user = 0; user < sectors() * layout.users_per_sector; ++user)
    users.push_back(place_user(user, layout));
  links.resize(users.size() * sites.size());
  coupling_loss.resize(users.size() * sectors());
  run_jobs(
      sites.size(),
      [&](size_t number) {
        const auto site = static_cast<int64_t>(number);
        std::vector<Field> fields;
        fields.reserve(3 * kParameters);
        for (int i = 0; i < 3 * kParameters; ++i)
          fields.emplace_back(Draws(seed_, Purpose::field, site * 3 * kParameters + i));
        for (int64_t user = 0; user < std::ssize(users); ++user) {
          const SiteLink& made = links[site_link(user, site * kSectorsPerSite)] =
              link(user, site, fields);
          const double loss =
              made.loss() - element_decibels(user_array(user), made.direct[0], made.direct[1]);
          for (int64_t sector = site * kSectorsPerSite; sector < (site + 1) * kSectorsPerSite;
               ++sector)
            coupling_loss[user * sectors() + sector] =
                loss - element_decibels(sector_array(sector), made.direct[2], made.direct[3]);
        }
      },
      threads > 0 ? threads : available_cores());
}

AntennaArray Drop::sector_array(int64_t sector) const {
  AntennaArray array = sector_;
  array.bearing += sector_bearing(sector);
  return array;
}

AntennaArray Drop::user_array(int64_t user) const {
  AntennaArray array = user_;
  array.bearing += users[user].bearing;
  return array;
}

// Evenly over the rhombus that is a sector's third of its site's hexagon. Buildings have 4 to 8
// floors (TR 36.873).
Drop::User Drop::place_user(int64_t number, const Layout& layout) const {
  Draws draws(seed_, Purpose::user, number);
  User user{{},
            draws.uniform() < layout.indoor_share,
            draws.angle(),
            draws.angle(),
            propagation.indoor_distance(draws),
            draws.normal()};
  const int floor = draws.below(4 + draws.below(5));
  if (!user.is_indoor) user.indoor_distance = 0;
  const int64_t sector = number / layout.users_per_sector;
  Point place;
  while (std::abs(place) < least_distance(layout) + user.indoor_distance) {
    place = 0;
    for (const double side : {-60, 60})
      place += std::polar(site_distance_ / std::sqrt(3) * draws.uniform(),
                          sector_bearing(sector) + side * kDegree);
  }
  const auto& site = sites[sector / kSectorsPerSite];
  user.place = {site[0] + place.real(), site[1] + place.imag(),
                kHeadHeight + (user.is_indoor ? kFloorHeight * floor : 0)};
  return user;
}

Drop::SiteLink Drop::link(int64_t number, int64_t site, std::span<const Field> fields) const {
  const User& user = users[number];
  Draws draws(seed_, Purpose::link, number * std::ssize(sites) + site);
  const Point apart(user.place[0] - sites[site][0], user.place[1] - sites[site][1]);
  const Point way =
      apart - std::ranges::min(images_, {}, [&](Point image) { return std::norm(apart - image); });
  const Geometry geometry{std::abs(way), sites[site][2], user.place[2]};
  const double azimuth = std::arg(way) / kDegree;
  const double zenith =
      std::atan2(geometry.distance, geometry.user_height - geometry.site_height) / kDegree;

  double inside = user.indoor_distance;
  const bool is_home = site == number * std::ssize(sites) / std::ssize(users);
  if (user.is_indoor && propagation.has_legacy_buildings() && !is_home)
    inside = propagation.indoor_distance(draws);
  const bool has_sight = draws.uniform() < propagation.sight_probability(geometry.distance - inside,
                                                                         geometry.user_height);
  SiteLink made{geometry,
                {azimuth + 180, 180 - zenith, azimuth, zenith},
                user.is_indoor ? Condition::indoor
                : has_sight    ? Condition::line_of_sight
                               : Condition::obstructed,
                has_sight,
                propagation.path_loss(geometry, has_sight, draws),
                {}};
  if (user.is_indoor) made.path_loss += propagation.building_loss(inside, user.building_draw);

  const Statistics& statistics = propagation.statistics(made.condition);
  const Propagation::Departure departure = propagation.zenith_departure(geometry, has_sight);
  // Other floors are as unrelated as places far away.
  const Point place = way + 1e4 * geometry.user_height;
  Parameters normals{};
  for (int p = 0; p < kParameters; ++p) {
    normals[p] = fields[static_cast<int>(made.condition) * kParameters + p].at(
        place / statistics.distances[p]);
    double mixed = 0;
    for (int q = 0; q <= p; ++q) mixed += statistics.mixing[p * kParameters + q] * normals[q];
    const double value = p == kZsd ? departure.mean + departure.deviation * mixed
                                   : statistics.means[p] + statistics.deviations[p] * mixed;
    made.parameters[p] =
        p <= kRice ? value : std::min(std::pow(10, value), p >= kZsd ? 52.0 : 104.0);
  }
  return made;
}

}  // namespace undula::channel

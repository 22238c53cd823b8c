#include "channel/network_links.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "channel/antennas.hpp"
#include "channel/clusters.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"
#include "core/jobs.hpp"

namespace undula::channel {
namespace {

// Over the power of a sector on one subcarrier.
double relative_noise(const Scenario& scenario) {
  constexpr double kThermalNoise = -174;  // dBm/Hz.
  const double power =
      scenario.power.value_or(scenario.layout.environment == Environment::urban_macro ? 49 : 44);
  const double decibels = kThermalNoise + scenario.noise_figure - power;
  require(-400 < decibels && decibels < 100,
          "a power of {} dBm and a noise figure of {} dB are out of range", power,
          scenario.noise_figure);
  return from_decibels(decibels) * scenario.spacing * static_cast<double>(scenario.subcarriers);
}

std::unique_ptr<Generator> generator_for(const Scenario& scenario, const Drop& drop, int64_t first,
                                         int64_t users, const Device& device, int threads) {
  const Draw draw{users * drop.sectors(), scenario.seed, first * drop.sectors(),
                  scenario.precision};
  const double wavelength = kLightSpeed / scenario.carrier;
  const double doppler = scenario.layout.speed / wavelength;
  const bool is_drawn = scenario.fading == "38.901";
  const Profile given = is_drawn ? Profile() : find_profile(scenario.fading, scenario.delay_spread);
  if (!given.is_clustered) {
    TappedDelayLine line{scenario.fading, scenario.delay_spread, doppler, scenario.user.size(),
                         scenario.sector.size()};
    correlate(line, scenario.correlation);
    std::vector<double> amplitudes;
    amplitudes.reserve(draw.links);
    for (const double loss : std::span(drop.coupling_loss).subspan(draw.first_link, draw.links))
      amplitudes.push_back(from_decibels(-loss / 2));
    return tap_generator(line, draw, amplitudes, device, threads);
  }
  require(scenario.correlation == "low",
          "the correlation is for tapped delay lines; that of {} follows from its rays",
          scenario.fading);
  RayScene scene{std::vector<Profile>(users * drop.sites.size()), std::vector<RayLink>(draw.links),
                 scenario.user, scenario.sector};
  run_jobs(
      users,
      [&](size_t number) {
        const int64_t user = first + static_cast<int64_t>(number);
        const double heading = drop.users[user].heading;
        const EndRecord terminal = end_of(
            drop.user_array(user), {doppler * std::cos(heading), doppler * std::sin(heading), 0});
        for (int64_t sector = 0; sector < drop.sectors(); ++sector) {
          const int64_t shared = drop.site_link(user, sector);
          const int64_t own = shared - drop.site_link(first, 0);
          const Drop::SiteLink& link = drop.links[shared];
          if (sector % kSectorsPerSite == 0) {
            scene.profiles[own] =
                is_drawn ? draw_clusters(drop.propagation, link,
                                         Draws(scenario.seed, Purpose::clusters, shared))
                         : aimed(given, link.direct);
          }
          scene.links[number * drop.sectors() + sector] = {
              own,
              shared,
              terminal,
              end_of(drop.sector_array(sector)),
              from_decibels(-link.loss() / 2),
              -link.geometry.slant_distance() / wavelength};
        }
      },
      threads > 0 ? threads : available_cores());
  return ray_generator(scene, draw, device, threads);
}

void record(const Drop& drop, Results& results) {
  const int64_t users = std::ssize(drop.users);
  const int64_t sites = std::ssize(drop.sites);
  const auto put = [&](const char* path, const char* unit, std::vector<int64_t> shape,
                       const auto& items, const auto& number) {
    std::vector<double> numbers;
    numbers.reserve(checked_product(shape));
    const int64_t each = checked_product(shape) / std::ssize(items);
    for (const auto& item : items) {
      for (int64_t i = 0; i < each; ++i) numbers.push_back(number(item, i));
    }
    results.put({path, unit, std::move(shape), {}, false, std::move(numbers)});
  };
  using Link = Drop::SiteLink;
  put("sites/position", "m", {sites, 3}, drop.sites,
      [](const auto& site, int64_t i) { return site[i]; });
  put("users/position", "m", {users, 3}, drop.users,
      [](const Drop::User& user, int64_t i) { return user.place[i]; });
  put("users/indoor", "1", {users}, drop.users,
      [](const Drop::User& user, int64_t) { return user.is_indoor; });
  put("links/distance", "m", {users, sites}, drop.links,
      [](const Link& link, int64_t) { return link.geometry.distance; });
  put("links/line_of_sight", "1", {users, sites}, drop.links,
      [](const Link& link, int64_t) { return link.has_sight; });
  put("links/path_loss", "dB", {users, sites}, drop.links,
      [](const Link& link, int64_t) { return link.path_loss; });
  constexpr std::array kPaths{"links/shadowing", "links/k_factor", "links/delay_spread",
                              "links/asd",       "links/asa",      "links/zsd",
                              "links/zsa"};
  for (int p = 0; p < kParameters; ++p) {
    put(kPaths[p],
        p <= kRice          ? "dB"
        : p == kDelaySpread ? "s"
                            : "deg",
        {users, sites}, drop.links, [p](const Link& link, int64_t) { return link.parameters[p]; });
  }
}

// The mean over slots and pairs of antennas of each link's power, as a loss.
std::vector<double> losses_of(const Taps& taps) {
  const auto [slots, users, sectors, receivers, transmitters, paths] = taps.shape;
  require(std::ranges::min(taps.shape) > 0 && checked_product(taps.shape) == std::ssize(taps.gains),
          "there are {} gains for the shape ({})", taps.gains.size(), fmt::join(taps.shape, ", "));
  require(std::ssize(taps.delays) == paths || std::ssize(taps.delays) == users * sectors * paths,
          "there are {} delays, for {} paths on each of {} links", taps.delays.size(), paths,
          users * sectors);
  for (const double delay : taps.delays)
    require(std::isfinite(delay), "the delays hold a NaN or an infinity");
  std::vector<double> losses(users * sectors);
  for (size_t i = 0; i < taps.gains.size(); ++i)
    losses[i / (receivers * transmitters * paths) % losses.size()] += std::norm(taps.gains[i]);
  for (double& loss : losses) {
    require(std::isfinite(loss), "the gains hold a NaN or an infinity");
    loss = -to_decibels(loss / static_cast<double>(slots * receivers * transmitters));
  }
  return losses;
}

}  // namespace

NetworkLinks::NetworkLinks(const Scenario& scenario, const Device& device, int threads,
                           const Share& share) {
  require(0 < scenario.subcarriers && scenario.subcarriers < 1 << 24,
          "there must be from 1 to 2^24 - 1 subcarriers, not {}", scenario.subcarriers);
  require(0 < scenario.spacing && scenario.spacing < 1e12, "subcarriers cannot be {} Hz apart",
          scenario.spacing);
  require(0 < scenario.slot_duration && scenario.slot_duration < 1e6, "a slot cannot last {} s",
          scenario.slot_duration);
  reception.noise = {relative_noise(scenario)};
  reception.precision = scenario.precision;
  reception.delay_precision = Precision::float64;
  for (int64_t k = -scenario.subcarriers / 2;
       std::ssize(reception.frequencies) < scenario.subcarriers; ++k)
    reception.frequencies.push_back(static_cast<double>(k) * scenario.spacing);
  int64_t own_users = 0;
  const auto take_share = [&](int64_t all) {
    require(0 <= share.part && share.part < share.parts && share.parts <= all,
            "{} users have no share {} of {}", all, share.part, share.parts);
    first_user = all * share.part / share.parts;
    own_users = all * (share.part + 1) / share.parts - first_user;
  };
  std::vector<double> losses;
  if (scenario.taps) {
    losses = losses_of(*scenario.taps);
    std::copy_n(scenario.taps->shape.begin() + 1, 5, reception.shape.begin());
    reception.serving = scenario.taps->serving;
    take_share(reception.shape[0]);
    const std::span all(scenario.taps->delays);
    const int64_t each = reception.shape[1] * reception.shape[4];
    const std::span own = std::ssize(all) == reception.shape[4]
                              ? all
                              : all.subspan(first_user * each, own_users * each);
    delays.assign(own.begin(), own.end());
  } else {
    require(scenario.user.size() <= kMostReceivers, "a user has {} antennas, and the limit is {}",
            scenario.user.size(), kMostReceivers);
    Drop made(scenario, threads);
    take_share(std::ssize(made.users));
    generator = generator_for(scenario, made, first_user, own_users, device, threads);
    reception.shape = {std::ssize(made.users), made.sectors(), generator->shape[1],
                       generator->shape[2], generator->shape[3]};
    delays = std::move(generator->delays);
    record(made, drop);
    losses = std::move(made.coupling_loss);
  }
  reception.shares_delays = std::ssize(delays) == reception.shape[4];

  const auto [users, sectors] = std::pair(reception.shape[0], reception.shape[1]);
  const bool chooses = reception.serving.empty();
  require(chooses || std::ssize(reception.serving) == users, "serving has {} entries for {} users",
          reception.serving.size(), users);
  std::vector<double> own_losses, geometry;
  for (int64_t user = 0; user < users; ++user) {
    const std::span own = std::span(losses).subspan(user * sectors, sectors);
    if (chooses) reception.serving.push_back(std::ranges::min_element(own) - own.begin());
    const int64_t serving = reception.serving[user];
    require(0 <= serving && serving < sectors, "serving[{}] is {}, and there are {} sectors", user,
            serving, sectors);
    double unwanted = reception.noise[0];
    for (int64_t sector = 0; sector < sectors; ++sector)
      unwanted += sector == serving ? 0 : from_decibels(-own[sector]);
    own_losses.push_back(own[serving]);
    geometry.push_back(-own[serving] - to_decibels(unwanted));
  }
  drop.put({"users/serving",
            "1",
            {users},
            {},
            false,
            std::vector<double>(reception.serving.begin(), reception.serving.end())});
  drop.put({"users/coupling_loss", "dB", {users}, {}, false, std::move(own_losses)});
  drop.put({"users/geometry", "dB", {users}, {}, false, std::move(geometry)});
  drop.put({"links/coupling_loss", "dB", {users, sectors}, {}, false, std::move(losses)});
  drop.put({"frequency", "Hz", {scenario.subcarriers}, {}, false, reception.frequencies});
  reception.shape[0] = own_users;
  reception.serving = {reception.serving.begin() + first_user,
                       reception.serving.begin() + first_user + own_users};
}

}  // namespace undula::channel

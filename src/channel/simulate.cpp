// The scheduler of `undula channel`, which uses a network as any other would.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <undula/network.hpp>

#include "channel/matrices.hpp"
#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/units.hpp"
#include "runtime/cpu/threads.hpp"

namespace undula::channel {
namespace {

using std::int64_t;

// For each user, the strongest directions of its H^H H over the band, with equal power.
Matrix eigenbeams(const Dataset& sounded, int64_t layers, int threads) {
  const Matrix response = sounded.complex();
  const int64_t receivers = sounded.shape[1];
  const int64_t size = sounded.shape[2];
  const int64_t points = sounded.shape[3];
  Matrix beams(sounded.shape[0] * size * layers);
  runtime::share_out(
      sounded.shape[0], threads, threads, [&](int64_t first, int64_t end, int /*thread*/) {
        for (int64_t user = first; user < end; ++user) {
          Matrix gram(size * size);
          for (int64_t r = 0; r < receivers; ++r) {
            const auto* const h = &response[(user * receivers + r) * size * points];
            for (int64_t i = 0; i < size; ++i) {
              for (int64_t j = 0; j <= i; ++j) {
                for (int64_t k = 0; k < points; ++k)
                  gram[i * size + j] += std::conj(h[i * points + k]) * h[j * points + k];
              }
            }
          }
          std::ranges::transform(
              leading_vectors(gram, size, layers), &beams[user * size * layers],
              [&](std::complex<double> weight) { return weight / std::sqrt(layers); });
        }
      });
  return beams;
}

// On the first rank, [row][user][...] with all users. Each rank has its own, as plain ratios.
Dataset in_decibels(Ranks& ranks, Dataset own, size_t rows, Precision precision) {
  const auto parts = ranks.gathered(own.real());
  std::vector<double> all;
  for (size_t row = 0; row < rows; ++row) {
    for (const auto& part : parts)
      std::ranges::transform(std::span(part).subspan(part.size() / rows * row, part.size() / rows),
                             std::back_inserter(all), to_decibels);
  }
  own.numbers = std::vector<float>(all.begin(), all.end());
  if (precision == Precision::float64) own.numbers = std::move(all);
  return own;
}

Results simulate_share(const Scenario& scenario, const Device& device, int threads,
                       const std::function<void(int64_t)>& progress, Ranks& ranks) {
  constexpr int64_t kSoundings = 24;
  require(0 < scenario.slots && scenario.slots <= 10'000'000,
          "there must be from 1 to 10,000,000 slots, not {}", scenario.slots);
  Network network(scenario, device, threads, {ranks.rank, ranks.size});
  const Reception& reception = network.reception();
  const auto [users, sectors, receivers, transmitters, paths] = reception.shape;
  require(0 < scenario.layers && scenario.layers <= std::min(receivers, transmitters),
          "{} layers do not fit {} transmit and {} receive antennas", scenario.layers, transmitters,
          receivers);
  std::vector<double> sounded;
  const int64_t stride = (scenario.subcarriers + kSoundings - 1) / kSoundings;
  for (int64_t k = stride / 2; k < scenario.subcarriers; k += stride)
    sounded.push_back(reception.frequencies[k]);
  std::vector<std::vector<int64_t>> served(sectors);
  const std::vector<double> serving = network.drop()["users/serving"].real();
  const int64_t all = std::ssize(serving);
  require(
      ranks.agree(fingerprint(fmt::format("{} {} {} {}", fmt::join(serving, " "), scenario.slots,
                                          scenario.layers, scenario.subcarriers))),
      "the ranks have different scenarios");
  for (int64_t user = 0; user < all; ++user) served[std::lround(serving[user])].push_back(user);

  const int64_t size = transmitters * scenario.layers;
  Schedule schedule{
      .layers = scenario.layers, .precoders = Matrix(sectors * size), .beta = {scenario.beta}};
  std::vector<double> times;
  std::vector<double> effective;
  for (int64_t slot = 0; slot < scenario.slots; ++slot) {
    if (progress) progress(slot);
    schedule.own_precoders =
        eigenbeams(network.serving_response(sounded), scenario.layers, threads);
    std::ranges::fill(schedule.precoders, 0);
    for (int64_t sector = 0; sector < sectors; ++sector) {
      if (served[sector].empty()) continue;
      const int64_t user = served[sector][slot % std::ssize(served[sector])] - network.first_user();
      if (0 <= user && user < users)
        std::copy_n(&schedule.own_precoders[user * size], size, &schedule.precoders[sector * size]);
    }
    ranks.reduce(
        {reinterpret_cast<double*>(schedule.precoders.data()), 2 * schedule.precoders.size()},
        Ranks::Reduction::sum);
    std::ranges::copy(network.step(schedule), std::back_inserter(effective));
    times.push_back(static_cast<double>(slot) * scenario.slot_duration);
  }
  Results results = network.drop();
  results.put({"time", "s", {scenario.slots}, {}, false, std::move(times)});
  std::array datasets{in_decibels(ranks,
                                  {"effective_sinr",
                                   "dB",
                                   {scenario.slots, all},
                                   {"time", ""},
                                   false,
                                   std::move(effective)},
                                  scenario.slots, Precision::float32),
                      in_decibels(ranks,
                                  {"last_sinr",
                                   "dB",
                                   {all, scenario.layers, scenario.subcarriers},
                                   {"", "", "frequency"},
                                   false,
                                   network.sinr().numbers},
                                  1, scenario.precision)};
  for (Dataset& dataset : datasets) {
    if (ranks.rank == 0) results.put(std::move(dataset));
  }
  return results;
}

}  // namespace

Results simulate(const Scenario& scenario, const Device& device, int threads,
                 const std::function<void(int64_t)>& progress, std::shared_ptr<Ranks> ranks) {
  if (!ranks) ranks = Ranks::alone();
  Results results;
  ranks->together([&] {
    results = simulate_share(scenario, device, ranks->own_threads(threads), progress, *ranks);
  });
  return results;
}

}  // namespace undula::channel

// The scheduler of `undula channel`, which uses a network as any other would.
#include <algorithm>
#include <cmath>
#include <undula/network.hpp>

#include "channel/matrices.hpp"
#include "core/error.hpp"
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

}  // namespace

Results simulate(const Scenario& scenario, const Device& device, int threads,
                 const std::function<void(int64_t)>& progress) {
  constexpr int64_t kSoundings = 24;
  require(0 < scenario.slots && scenario.slots <= 10'000'000,
          "there must be from 1 to 10,000,000 slots, not {}", scenario.slots);
  Network network(scenario, device, threads);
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
  for (int64_t user = 0; user < users; ++user) served[reception.serving[user]].push_back(user);

  const int64_t size = transmitters * scenario.layers;
  Schedule schedule{
      .layers = scenario.layers, .precoders = Matrix(sectors * size), .beta = {scenario.beta}};
  std::vector<double> times;
  std::vector<float> decibels;
  decibels.reserve(scenario.slots * users);
  for (int64_t slot = 0; slot < scenario.slots; ++slot) {
    if (progress) progress(slot);
    schedule.own_precoders = eigenbeams(network.serving_response(sounded), scenario.layers,
                                        threads > 0 ? threads : runtime::default_threads());
    for (int64_t sector = 0; sector < sectors; ++sector) {
      if (served[sector].empty()) continue;
      std::copy_n(&schedule.own_precoders[served[sector][slot % std::ssize(served[sector])] * size],
                  size, &schedule.precoders[sector * size]);
    }
    for (const double sinr : network.step(schedule))
      decibels.push_back(static_cast<float>(to_decibels(sinr)));
    times.push_back(static_cast<double>(slot) * scenario.slot_duration);
  }
  Results results = network.drop();
  results.put({"time", "s", {scenario.slots}, {}, false, std::move(times)});
  results.put(
      {"effective_sinr", "dB", {scenario.slots, users}, {"time", ""}, false, std::move(decibels)});
  Dataset last = network.sinr();
  std::visit(
      [](auto& numbers) {
        for (auto& number : numbers) number = 10 * std::log10(number);
      },
      last.numbers);
  results.put(
      {"last_sinr", "dB", last.shape, {"", "", "frequency"}, false, std::move(last.numbers)});
  return results;
}

}  // namespace undula::channel

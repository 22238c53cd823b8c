// Times link responses beside the writing of their output, and whole slots of a network.
//   bench_channel DEVICE [CASE...]
// A case is LINKSxPAIRSxPATHSxFREQUENCIES, which may end in -uneven, -streams or -serial; `mix` for
// random allocations; or the fading model of a slot, which may end in /SUBBAND_SIZE.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <undula/undula.hpp>

#include "core/units.hpp"
#include "runtime/buffers.hpp"
#include "tune/timing.hpp"

namespace undula {
namespace {

using namespace channel;
using Clock = std::chrono::steady_clock;

constexpr Options kUnchecked{.checks_delays = false};

std::vector<double> band(int64_t count, bool is_even = true) {
  std::vector<double> frequencies(count);
  for (int k = 0; k < count; ++k)
    frequencies[k] = (k - 0.5 * count + (is_even ? 0 : 0.3 * (k % 2))) * std::round(18e6 / count);
  return frequencies;
}

std::vector<double> some_delays(int64_t count) {
  std::mt19937 random(1);
  std::vector<double> delays(count);
  for (double& delay : delays) delay = std::uniform_real_distribution(0.0, 3e-6)(random);
  return delays;
}

// The median of some runs.
double seconds_of(const std::function<void()>& work, int runs) {
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto start = Clock::now();
    work();
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[runs / 2];
}

// Sets of arrays take turns, so that none starts in the cache.
struct Arrays {
  Arrays(const Device& device, int64_t gain_count, int64_t delay_count, int64_t result_count) {
    const int64_t count =
        std::clamp<int64_t>((int64_t{1} << 29) / (8 * (gain_count + result_count)), 1, 8);
    for (int64_t i = 0; i < count; ++i) {
      tune::fill_with_random(device, gains.emplace_back(device, 8 * gain_count));
      delays.push_back(real_buffer(device, Precision::float32, some_delays(delay_count)));
      results.emplace_back(device, 8 * result_count);
    }
  }

  std::vector<Buffer> gains, delays, results;
};

void report(const std::string& name, const Device& device, const ResponsePlan& plan,
            const Arrays& arrays, double operations) {
  const size_t sets = arrays.gains.size();
  const auto seconds =
      tune::race(device.driver(),
                 {[&](void* stream) {
                    for (size_t i = 0; i < sets; ++i)
                      plan.execute(arrays.gains[i].pointer(), arrays.delays[i].pointer(),
                                   arrays.results[i].pointer(), Stream::borrow(stream));
                  },
                  [&](void* stream) {
                    for (const Buffer& result : arrays.results)
                      device.driver().clear(result.pointer(), result.bytes(), stream);
                  }},
                 {.seconds = 2e-3, .rounds = 7});
  const double each = seconds[0] / static_cast<double>(sets);
  fmt::print("{:<28} {:9.4f} ms, {:6.2f} times the writing, {:6.1f} TFLOP/s of the plain sum\n",
             name, 1e3 * each, seconds[0] / seconds[1], operations / each * 1e-12);
}

void time_a_plain_loop(const std::string& name, int64_t links, int64_t pairs, int64_t paths,
                       int64_t points) {
  const int64_t some = std::min<int64_t>(links, 500);
  const std::vector<double> frequencies = band(points);
  const std::vector<double> delays = some_delays(some * paths);
  const std::vector<std::complex<float>> gains(some * pairs * paths, {0.3F, 0.4F});
  std::vector<std::complex<float>> result(some * pairs * points);
  const double seconds = seconds_of(
      [&] {
        for (int64_t link = 0; link < some; ++link) {
          for (int64_t k = 0; k < points; ++k) {
            for (int64_t p = 0; p < paths; ++p) {
              const auto wave = std::polar(
                  1.0F, static_cast<float>(-2 * kPi * frequencies[k] * delays[link * paths + p]));
              for (int64_t row = link * pairs; row < (link + 1) * pairs; ++row)
                result[row * points + k] += gains[row * paths + p] * wave;
            }
          }
        }
      },
      3);
  fmt::print("{:<28} {:9.1f} ms, scaled from {} links ({:.1g})\n", name,
             1e3 * seconds * links / some, some, std::abs(result[1]));
}

void time_a_kernel_for_each_link(const std::string& name, const Device& device,
                                 const Arrays& arrays, int64_t links, const Response& one) {
  const ResponsePlan plan(one, device, kUnchecked);
  std::vector<Stream> streams;
  while (streams.size() < 32) streams.emplace_back(device);
  const double seconds = seconds_of(
      [&] {
        for (int64_t link = 0; link < links; ++link) {
          const auto part = [&](const Buffer& all) {
            return all.pointer() + all.bytes() / links * link;
          };
          plan.execute(part(arrays.gains[0]), part(arrays.delays[0]), part(arrays.results[0]),
                       streams[link % 32]);
        }
        for (const Stream& stream : streams) synchronize(device, stream);
      },
      3);
  fmt::print("{:<28} {:9.1f} ms\n", name, 1e3 * seconds);
}

void time_mix(const Device& device) {
  RaggedResponse ragged{band(1200), {0}, {8}};
  std::mt19937 random(2);
  for (int link = 1; link <= 32490; ++link) {
    const int64_t blocks = std::uniform_int_distribution(1, 100)(random);
    ragged.path_offsets.push_back(20 * link);
    ragged.allocations.push_back(
        {12 * std::uniform_int_distribution<int64_t>(0, 100 - blocks)(random), 12 * blocks});
  }
  const RaggedLayout layout = layout_of(ragged);
  const ResponsePlan plan(ragged, device, kUnchecked);
  report("mix", device, plan,
         {device, layout.gains.back(), ragged.path_offsets.back(), layout.results.back()},
         160.0 * layout.results.back());
  fmt::print("{:<28} {:9.4f} ms\n", "  planning it again",
             1e3 * seconds_of([&] { const ResponsePlan again(ragged, device); }, 5));
}

void time_slot(const std::string& name, const Device& device) {
  const size_t slash = name.find('/');
  const Scenario scenario{.fading = name.substr(0, slash)};
  std::optional<Network> network;
  const double building = seconds_of([&] { network.emplace(scenario, device); }, 1);
  Schedule schedule{
      .layers = 2,
      .subband_size = slash == std::string::npos ? 1200 : std::stoll(name.substr(slash + 1))};
  for (int i = 0; i < 57 * ceil_div(1200, schedule.subband_size) * 8; ++i)
    schedule.precoders.push_back(std::polar(std::sqrt(0.125), 1.0 * i * i));
  const int runs = device.info().is_gpu ? 51 : 5;
  const double whole = seconds_of([&] { network.value().step(schedule); }, runs);
  const double unfaded = seconds_of(
      [&] {
        network.value().seek(0);
        network.value().step(schedule);
      },
      runs);
  fmt::print("{:<28} {:9.4f} ms a slot, {:.4f} of it after the fading; built in {:.2f} s\n", name,
             1e3 * whole, 1e3 * unfaded, building);
}

void time_case(const std::string& name, const Device& device) {
  if (name == "mix") return time_mix(device);
  int64_t links = 0, pairs = 0, paths = 0, points = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  if (std::sscanf(name.c_str(), "%ldx%ldx%ldx%ld", &links, &pairs, &paths, &points) != 4)
    return time_slot(name, device);
  if (name.ends_with("-serial")) return time_a_plain_loop(name, links, pairs, paths, points);
  const Arrays arrays(device, links * pairs * paths, links * paths, links * pairs * points);
  const std::vector<double> frequencies = band(points, !name.ends_with("-uneven"));
  if (name.ends_with("-streams"))
    return time_a_kernel_for_each_link(name, device, arrays, links,
                                       {frequencies, {pairs, paths}, {paths}});
  report(name, device,
         ResponsePlan(Response{frequencies, {links, pairs, paths}, {links, 1, paths}}, device,
                      kUnchecked),
         arrays, 8.0 * links * pairs * paths * points);
}

}  // namespace
}  // namespace undula

int main(int count, char** arguments) {
  try {
    const undula::Device device(count > 1 ? arguments[1] : "auto");
    std::vector<std::string> cases(arguments + std::min(count, 2), arguments + count);
    if (cases.empty()) {
      cases = {"32490x8x20x50",
               "32490x8x20x600",
               "32490x8x20x1200",
               "32490x8x20x1200-uneven",
               "mix",
               "TDL-C",
               "TDL-C/48",
               "38.901",
               "32490x8x20x1200-serial",
               "32490x8x20x1200-streams"};
    }
    for (const std::string& name : cases) undula::time_case(name, device);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

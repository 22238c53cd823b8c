#include "tune/timing.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace undula::tune {

std::vector<double> race(runtime::Driver& driver, const std::vector<runtime::Work>& entrants,
                         Patience patience) {
  constexpr double kMostRepeats = 100000;
  std::vector<runtime::Stopwatch> watches;
  for (const runtime::Work& work : entrants) {
    runtime::Stopwatch watch = driver.stopwatch(work);
    watch();  // The first run pays for pages, caches and lazy loading.
    const double repeats = std::clamp(std::ceil(patience.seconds / watch()), 1.0, kMostRepeats);
    if (repeats > 1) {
      watch = driver.stopwatch([&work, count = static_cast<int>(repeats)](void* stream) {
        for (int i = 0; i < count; ++i) work(stream);
      });
    }
    watches.emplace_back([watch, repeats] { return watch() / repeats; });
  }
  std::vector<std::vector<double>> times(entrants.size());
  for (int round = 0; round < patience.rounds; ++round) {
    for (size_t i = 0; i < watches.size(); ++i) times[i].push_back(watches[i]());
  }
  std::vector<double> medians;
  for (std::vector<double>& own : times) {
    std::sort(own.begin(), own.end());
    medians.push_back(own[own.size() / 2]);
  }
  return medians;
}

void fill_with_random(const Device& device, const Buffer& buffer) {
  const std::int64_t bytes = buffer.bytes();
  // A float between 1 and 2 in size is also the upper half of a double of about that size.
  std::vector<float> numbers(std::min<std::int64_t>(bytes / 4, 250'000));
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (float& number : numbers) {
    const float draw = uniform(random);
    number = draw + std::copysign(1.0F, draw);
  }
  buffer.upload(std::as_bytes(std::span(numbers)));
  for (std::int64_t filled = 4 * std::ssize(numbers); filled > 0 && filled < bytes; filled *= 2) {
    device.driver().copy(buffer.pointer() + filled, buffer.pointer(),
                         std::min(filled, bytes - filled), nullptr);
  }
  synchronize(device);
}

}  // namespace undula::tune

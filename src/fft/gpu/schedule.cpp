#include "fft/gpu/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace undula::fft::gpu {
namespace {

// The order of the parameters in a saved plan. The butterflies follow.
void visit_settings(auto& schedule, const auto& visit) {
  visit(schedule.lanes);
  visit(schedule.threads);
  visit(schedule.resident);
  visit(schedule.cluster);
  visit(schedule.turn);
  visit(schedule.stage_in);
  visit(schedule.stage_out);
  visit(schedule.in_halves);
  visit(schedule.prefetch);
}

}  // namespace

std::vector<int64_t> Schedule::encode() const {
  std::vector<int64_t> parameters;
  parameters.reserve(10 + 2 * butterflies.size());
  visit_settings(*this, [&](auto setting) { parameters.push_back(setting); });
  for (const auto& [dimension, radix] : butterflies) {
    parameters.insert(parameters.end(), {static_cast<int64_t>(dimension), radix});
  }
  return parameters;
}

Schedule Schedule::decode(const std::vector<int64_t>& parameters) {
  Schedule schedule;
  size_t next = 0;
  visit_settings(schedule,
                 [&]<class T>(T& setting) { setting = static_cast<T>(parameters[next++]); });
  for (; next < parameters.size(); next += 2) {
    schedule.butterflies.push_back(
        {static_cast<size_t>(parameters[next]), static_cast<int>(parameters[next + 1])});
  }
  return schedule;
}

bool Schedule::has_butterflies_of(std::span<const int64_t> parameters) const {
  const auto own = encode();
  const size_t count = 2 * butterflies.size();
  return own.size() == parameters.size() &&
         std::ranges::equal(std::span(own).last(count), parameters.last(count));
}

std::string Schedule::describe() const {
  std::string text = butterflies.empty() ? "a copy" : "radix";
  for (int i = 0; const Butterflies& step : butterflies) {
    text += fmt::format("{} {}", i++ == turn && cluster > 1 ? " |" : "", step.radix);
  }
  text += fmt::format(", {} to a tile, {} threads, {} resident", lanes, threads, resident);
  if (cluster > 1) text += fmt::format(", clusters of {}", cluster);
  if (stage_in) text += ", staged in";
  if (stage_out) text += ", staged out";
  if (in_halves) text += ", in halves";
  if (prefetch) text += ", prefetching";
  return text;
}

}  // namespace undula::fft::gpu

#include <algorithm>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

// Whole batch dimensions count the chunks, but neighbours in memory stay together.
Problem in_chunks(Problem problem, const Traits& traits) {
  const int64_t run = 2 * traits.line_bytes / real_bytes(problem.precision);
  for (size_t d = problem.rank(); d-- > 0;) {
    if (problem.dimensions[d].transformed) continue;
    const int64_t pitch = std::max<int64_t>(1, std::min(problem.in.pitch(d), problem.out.pitch(d)));
    if (pitch < run) {
      const auto sizes = divisors(problem.dimensions[d].size);
      const auto size = std::lower_bound(sizes.begin(), sizes.end(), ceil_div(run, pitch));
      if (size == sizes.end()) continue;
      problem = split_batch(problem, d, *size);
    }
    problem.dimensions[d].counts_chunks = true;
  }
  return normalized(problem);
}

}  // namespace

// On a GPU, all passes over a batch can run in one kernel, each a little behind the one before it.
// What one pass writes is then still in the cache when the next reads it.
std::vector<Recipe> pipeline(const Problem& problem, const Target& target) {
  const Traits& traits = target.traits();
  const DeviceInfo& device = target.device().info();
  const int64_t transform_bytes = problem.bytes() / (problem.points() / problem.length());
  if (traits.pipelines.empty() || problem.sharing || problem.has_bypass() || problem.in.start ||
      2 * problem.bytes() < device.cache_bytes ||
      transform_bytes < device.local_bytes_per_group / 5) {
    return {};
  }
  Problem chunked = in_chunks(problem, traits);
  if (chunked.chunks() < 3 || 5 * (chunked.bytes() / chunked.chunks()) > 2 * device.cache_bytes)
    return {};
  std::vector<Recipe> recipes;
  for (const Sharing& launch : traits.pipelines) {
    chunked.sharing = launch;
    recipes.push_back({.solver = "pipeline",
                       .parameters = {launch.threads, launch.resident},
                       .steps = {{chunked}},
                       .family = recipes.size(),
                       .is_pipeline = true});
  }
  return recipes;
}

}  // namespace undula::fft

#include <algorithm>
#include <set>

#include "fft/solvers/solvers.hpp"

namespace undula::fft {
namespace {

Recipe in_chunks_of(int64_t size, size_t d, int threads, const Problem& problem,
                    const Target& target) {
  const int64_t total = problem.dimensions[d].size;
  Recipe recipe{"chunks", {size, threads}};
  const auto add_step = [&](int64_t part, int64_t first, int64_t count, int team) {
    Problem chunk = problem;
    chunk.dimensions[d].size = part;
    if (team > 1 || problem.bytes() / total * part <= target.traits().comfortable_bytes) {
      chunk.threads = 1;
    }
    const auto distance = [&](const Port& port) {
      return size * port.address.steps[d] * element_bytes(port.element, problem.precision);
    };
    // An odd distance would spoil the alignment of every other chunk.
    for (Port* port : {&chunk.in, &chunk.out}) {
      port->is_aligned = port->is_aligned && size * port->address.steps[d] % 2 == 0;
    }
    const Walk walk{first, count, distance(problem.in), distance(problem.out), team};
    recipe.steps.push_back({.problem = normalized(chunk), .walk = walk});
  };
  add_step(size, 0, total / size, threads);
  if (total % size != 0) add_step(total % size, total / size, 1, 1);
  recipe.demand = target.streaming(problem, recipe.steps.front());
  return recipe;
}

}  // namespace

// A batch can be done a part at a time. A part's passes then meet in a cache, its scratch is small,
// and CPU threads take parts without waiting for one another.
std::vector<Recipe> chunks(const Problem& problem, const Target& target) {
  size_t d = 0;
  while (d < problem.rank() && problem.dimensions[d].transformed) ++d;
  if (d == problem.rank() || problem.hooks_depend_on(d) || problem.has_bypass() || problem.tangle ||
      problem.sharing)
    return {};
  const int64_t total = problem.dimensions[d].size;
  const Traits& traits = target.traits();
  if (traits.cache_bytes == 0) {
    // No transform needs more than five times its own size.
    Recipe recipe = in_chunks_of(std::max<int64_t>(1, total / 5), d, 1, problem, target);
    recipe.is_last_resort = true;
    return {recipe};
  }
  if (is_best_done_whole(problem, traits)) return {};
  // Neighbours in memory stay together, a vector at a time.
  const int64_t vector = traits.line_bytes / real_bytes(problem.precision);
  const int64_t grain = d + 1 == problem.rank() ? vector : 1;
  std::set<int64_t> sizes{grain};
  if (problem.bytes() / total * vector <= traits.cache_bytes) sizes.insert(vector);
  // Calls cost little against 8 KiB of points, and those stay in the nearest cache.
  if (grain == 1) sizes.insert(std::max<int64_t>(1, 8192 / (problem.bytes() / total)));
  std::vector<Recipe> recipes;
  for (const int64_t size : sizes) {
    if (size >= total) continue;
    const auto threads = static_cast<int>(std::min<int64_t>(problem.threads, total / size));
    recipes.push_back(in_chunks_of(size, d, 1, problem, target));
    if (threads > 1) recipes.push_back(in_chunks_of(size, d, threads, problem, target));
  }
  return recipes;
}

}  // namespace undula::fft

#include "fft/cpu/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "fft/cpu/cost.hpp"
#include "fft/cpu/pass.hpp"
#include "fft/cpu/untangling.hpp"
#include "fft/radices.hpp"

namespace undula::fft::cpu {
namespace {

constexpr int64_t kLongestTile = 8192;

// Lanes are worth trying along the batch dimensions that are closest together in either array,
// and along the longest.
std::vector<size_t> lane_dimensions(const Problem& problem) {
  std::vector<size_t> batch;
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (!problem.dimensions[d].transformed) batch.push_back(d);
  }
  if (batch.empty()) return {problem.rank()};
  const auto least = [&](auto key) {
    return *std::min_element(batch.begin(), batch.end(),
                             [&](size_t a, size_t b) { return key(a) < key(b); });
  };
  std::vector<size_t> chosen{least([&](size_t d) { return problem.in.pitch(d); }),
                             least([&](size_t d) { return problem.out.pitch(d); }),
                             least([&](size_t d) { return -problem.dimensions[d].size; })};
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

std::vector<Recipe> untangling_recipes(const Problem& problem, const DeviceInfo& device) {
  std::vector<Recipe> recipes;
  for (const int threads : std::set{1, problem.threads}) {
    recipes.push_back(
        {.solver = "pointwise",
         .parameters = {threads},
         .demand = untangling_demand(problem, threads, vector_lanes(problem.precision), device)});
  }
  return recipes;
}

class CpuTarget final : public Target {
 public:
  explicit CpuTarget(const Device& device)
      : Target(device,
               {.largest_radix = 31,
                .largest_cheap_radix = 31,
                .comfortable_bytes = 2048,
                .line_bytes = 64,
                .likes_planar_scratch = true,
                .cache_bytes = device.info().local_bytes_per_unit,
                .has_real_butterfly = [](int64_t n) { return is_generated(Turn::from_reals, n); }},
               tune::fitted(default_model(), device.info())) {}

  std::vector<Recipe> leaves(const Problem& problem,
                             std::span<const int64_t> /*wanted*/) const override {
    if (problem.axes().size() > 1 || problem.length() > kLongestTile) return {};
    if (is_untangling(problem)) return untangling_recipes(problem, device().info());
    // Any other untangling needs all of its axis in the tile.
    if (problem.tangle && problem.tangle->weight.table.size != problem.length() + 1) return {};
    const int lanes = vector_lanes(problem.precision);
    std::vector<Recipe> recipes;
    const bool fetches_ahead = problem.bytes() > 2 * device().info().local_bytes_per_unit;
    const auto sets = radix_sets(problem.length(), kRadices, 1, 2);
    for (const size_t across : lane_dimensions(problem)) {
      for (const auto& radices : sets) {
        Schedule schedule{across, 1, fetches_ahead, radices};
        const auto offer = [&] {
          recipes.push_back({.solver = "in-cache",
                             .parameters = schedule.encode(),
                             .scratch_bytes = schedule.threads * tile_bytes(problem, lanes),
                             .demand = count_demand(problem, schedule, lanes, device().info())});
        };
        offer();
        schedule.threads = static_cast<int>(
            std::min<int64_t>(problem.threads, Shape(problem, schedule, lanes).tiles));
        schedule.fetches_ahead = false;  // Many cores keep memory busy as it is.
        if (schedule.threads > 1) offer();
      }
    }
    return recipes;
  }

  Demand streaming(const Problem& problem, const Step& chunks) const override {
    return streaming_demand(problem, chunks, device().info());
  }

  double least_seconds(const Problem& problem) const override {
    return Target::price(least_demand(problem, vector_lanes(problem.precision), device().info()));
  }

  double price(const Demand& demand, std::span<const double> weights) const override {
    return cpu::price(demand, weights);
  }

  std::unique_ptr<Pass> prepare(const Solution& leaf) const override {
    if (is_untangling(leaf.problem))
      return make_untangling(leaf.problem, static_cast<int>(leaf.recipe.parameters[0]));
    return make_pass(leaf.problem, Schedule::decode(leaf.recipe.parameters));
  }

  std::string describe(const Solution& leaf) const override {
    if (is_untangling(leaf.problem)) return "from both ends";
    constexpr std::array kRoutes{"direct", "copied", "transposed", "singly"};
    const Schedule schedule = Schedule::decode(leaf.recipe.parameters);
    const Shape shape(leaf.problem, schedule, vector_lanes(leaf.problem.precision));
    return fmt::format(
        "{}, {} in{}, {} out{}{}",
        schedule.radices.empty() ? "a copy"
                                 : fmt::format("radix {}", fmt::join(schedule.radices, " ")),
        kRoutes.at(static_cast<size_t>(shape.in)), schedule.fetches_ahead ? " ahead" : "",
        kRoutes.at(static_cast<size_t>(shape.out)), shape.turn ? ", in registers" : "",
        schedule.threads > 1 ? fmt::format(", {} threads", schedule.threads) : "");
  }

  std::string source(const Solution& leaf) const override {
    if (is_untangling(leaf.problem)) return codelet_source(kUntangling, {true, true, false});
    std::string text;
    for (const int radix : Schedule::decode(leaf.recipe.parameters).radices) {
      text += codelet_source(radix, {false, false, !text.empty()});
    }
    return text;
  }
};

}  // namespace

std::shared_ptr<const Target> make_target(const Device& device) {
  return std::make_shared<CpuTarget>(device);
}

}  // namespace undula::fft::cpu

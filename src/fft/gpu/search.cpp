#include "fft/gpu/search.hpp"

#include <algorithm>
#include <set>

#include "fft/gpu/cost.hpp"
#include "fft/gpu/kernel.hpp"
#include "fft/radices.hpp"
#include "runtime/driver.hpp"

namespace undula::fft::gpu {
namespace {

using Sequence = std::vector<Butterflies>;

constexpr int kLargestCompositeRadix = 32;
constexpr int kMostGroupsPerUnit = 32;
constexpr int kMostGroupsPrefetching = 6;  // More than these hide latency by themselves.
constexpr int kMostLanes = 1024;
constexpr int kSpillAllowance = 8;  // The estimate of registers errs on the high side.

std::vector<int> allowed_radices() {
  std::vector<int> radices;
  for (int radix = kLargestPrimeRadix; radix > 1; --radix) {
    if (radix <= kLargestCompositeRadix || is_prime(radix)) radices.push_back(radix);
  }
  return radices;
}

// The first and the last butterflies decide how memory is walked: their digits are the only ones
// that cannot count neighbouring threads. So the slowest axis supplies both where it can.
std::vector<Sequence> sequences(const Problem& problem) {
  static const std::vector<int> kRadices = allowed_radices();
  const auto axes = problem.axes();
  std::vector<Sequence> found{{}};
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const auto sets = radix_sets(problem.dimensions[*axis].size, kRadices, axes.size() > 3 ? 0 : 1,
                                 axes.size() == 1 ? 3 : 1);
    std::vector<Sequence> longer;
    for (const Sequence& inner : found) {
      for (const auto& radices : sets) {
        Sequence own;
        for (const int radix : radices) own.push_back({*axis, radix});
        const auto add = [&](std::ptrdiff_t before) {
          Sequence& joined = longer.emplace_back(own);
          joined.insert(joined.begin() + before, inner.begin(), inner.end());
        };
        add(std::max<std::ptrdiff_t>(1, std::ssize(own) - 1));
        if (axes.size() == 1 && radices.front() != radices.back()) {
          std::reverse(own.begin(), own.end());
          add(0);
        }
      }
    }
    found = std::move(longer);
  }
  return found;
}

class Search {
 public:
  Search(const Problem& problem, const DeviceInfo& device)
      : problem_(problem),
        device_(device),
        shape_(problem.sharing),
        point_bytes_(complex_bytes(problem.precision)),
        // Eleven sixteenths of the registers can hold points.
        most_bytes_(std::min(
            int64_t{device.registers_per_unit} * 4 * 11 / 16 / (shape_ ? shape_->resident : 1),
            2 * device.local_bytes_per_group)) {}

  std::vector<Recipe> run(std::span<const int64_t> wanted) {
    const int64_t bytes = problem_.length() * point_bytes_;
    if (bytes > most_bytes_ * (shape_ ? 1 : device_.groups_per_cluster)) return {};
    const int64_t batch = problem_.points() / problem_.length() / problem_.chunks();
    const auto operand = spectrum_operand(problem_);
    const size_t fastest = problem_.rank() - 1;
    const bool strided = problem_.rank() > 0 && (!problem_.dimensions.back().transformed ||
                                                 problem_.out.pitch(fastest) > 4 ||
                                                 (operand && operand->pitch(fastest) > 4));
    for (const Sequence& butterflies : sequences(problem_)) {
      if (!wanted.empty() && !Schedule{butterflies}.has_butterflies_of(wanted)) continue;
      for (int lanes = 1; lanes <= kMostLanes && lanes < 2 * batch; lanes *= 2) {
        const int64_t tile_bytes = bytes * lanes;
        // Lanes are there to fill a group, and to make runs long where the transforms are strided.
        if (problem_.is_piped() && 5 * tile_bytes < most_bytes_ && lanes < batch) continue;
        if (lanes > 1 && !problem_.is_piped() && tile_bytes > 32768 &&
            (!strided || lanes * point_bytes_ > 512))
          break;
        if (tile_bytes < 2048 && 2 * lanes <= kMostLanes && lanes * 4096 < batch) continue;
        schedule_ = {.butterflies = butterflies, .lanes = lanes};
        if (tile_bytes <= most_bytes_) try_staging();
        if ((!strided || lanes * point_bytes_ <= 128) && !shape_) try_clusters(tile_bytes);
      }
    }
    return std::move(recipes_);
  }

 private:
  void try_clusters(int64_t tile_bytes) {
    const int count = static_cast<int>(schedule_.butterflies.size());
    // A few transforms are spread thin, so that more units have work.
    const int64_t least = problem_.bytes() < device_.units * int64_t{32768} ? 8192 : 32768;
    schedule_.stage_in = false;
    schedule_.stage_out = problem_.tangles_on_store();
    for (int cluster = 2; cluster <= device_.groups_per_cluster; ++cluster) {
      if (tile_bytes > most_bytes_ * cluster || tile_bytes < least * cluster) continue;
      schedule_.cluster = cluster;
      for (schedule_.turn = std::max(1, count / 2); schedule_.turn <= (count + 1) / 2;
           ++schedule_.turn) {
        if (const auto tile = Tile::make(problem_, schedule_)) try_threads(*tile);
      }
    }
  }

  void try_staging() {
    const Tile direct = Tile::make(problem_, schedule_).value();
    const auto choices = [&](const Port& port, const Stage& stage, Domain domain) {
      if (problem_.tangles_on_store() && &port == &problem_.out) return std::vector{true};
      const int64_t run = direct.run(stage, port, domain, false);
      if (stage.line == kNoDigit || run * point_bytes_ >= 128 || !can_stage(problem_, port)) {
        return std::vector{false};
      }
      const bool gains = port.permutation || direct.run(stage, port, domain, true) > run ||
                         direct.stages.size() == 1;
      return gains ? std::vector{false, true} : std::vector{false};
    };
    for (const bool in : choices(problem_.in, direct.stages.front(), Domain::time)) {
      for (const bool out : choices(problem_.out, direct.stages.back(), problem_.output_domain())) {
        schedule_.stage_in = in;
        schedule_.stage_out = out;
        try_threads(in || out ? Tile::make(problem_, schedule_).value() : direct);
      }
    }
  }

  // Some stage should keep every thread busy.
  void try_threads(const Tile& tile) {
    if (shape_) return try_shape(tile, *shape_);
    std::set<int> counts;
    for (const Stage& stage : tile.stages) {
      if (stage.line == kNoDigit && tile.stages.size() > 1) continue;
      for (int rounds = 1; rounds == 1 || rounds * tile.radix(stage) <= 40; rounds *= 2) {
        const auto threads = static_cast<int>(ceil_div(tile.items(stage), rounds));
        const bool is_thin = threads < 32 || (rounds > 2 && threads < 256);
        const bool is_wasteful = rounds * tile.radix(stage) < 4 && threads > 256;
        if (threads <= device_.threads_per_group && (rounds == 1 || !is_thin) && !is_wasteful) {
          counts.insert(threads);
        }
      }
    }
    if (counts.empty()) counts.insert(std::min(device_.threads_per_group, tile.points));
    for (const int threads : counts) {
      schedule_.threads = threads;
      try_residency(tile);
    }
  }

  // A little is left for padding.
  int64_t shared_bytes(const Tile& tile) const {
    return tile.stages.size() == 1
               ? 0
               : tile.points * point_bytes_ / (schedule_.in_halves ? 2 : 1) * 33 / 32;
  }

  void try_shape(const Tile& tile, const Sharing& shape) {
    schedule_.threads = shape.threads;
    schedule_.resident = shape.resident;
    if (registers_needed(problem_, tile, shape.threads) - (shape.is_piped ? kSpillAllowance : 0) >
        runtime::registers_per_thread(device_, shape.threads, shape.resident)) {
      return;
    }
    for (const bool in_halves : {false, true}) {
      schedule_.in_halves = in_halves;
      const int64_t shared = shared_bytes(tile);
      if (shared <= shared_budget(device_, shape.resident) &&
          crowding(device_, shared, shape.resident) < 1) {
        return offer(tile, false);
      }
    }
  }

  void try_residency(const Tile& tile) {
    const int threads = schedule_.threads;
    const int needed = registers_needed(problem_, tile, threads);
    const int64_t whole_warps = round_up(threads, device_.vector_bytes / 4);
    const auto most = static_cast<int>(std::min<int64_t>(
        {kMostGroupsPerUnit, device_.threads_per_unit / whole_warps,
         device_.registers_per_unit / (whole_warps * (needed - kSpillAllowance))}));
    int best_whole = 0;
    for (const bool in_halves : {false, true}) {
      schedule_.in_halves = in_halves;
      const int64_t shared = shared_bytes(tile);
      for (int resident = most; resident > best_whole; --resident) {
        const int registers = runtime::registers_per_thread(device_, threads, resident);
        if (shared > shared_budget(device_, resident) || registers < needed - kSpillAllowance)
          continue;
        schedule_.resident = resident;
        offer(tile, false);
        if (resident <= kMostGroupsPrefetching && can_prefetch()) offer(tile, true);
        if (registers >= needed && crowding(device_, shared, resident) < 1) {
          best_whole = resident;
          break;
        }
      }
    }
  }

  // The tiles must follow one another through a large array.
  bool can_prefetch() const {
    if (!device_.has_bulk_copies || problem_.bytes() < device_.cache_bytes ||
        problem_.axes().size() + 1 != problem_.rank() || problem_.dimensions[0].transformed) {
      return false;
    }
    const int64_t pitch = problem_.in.address.steps[0];
    return !problem_.hooks_depend_on(0) && problem_.in.bounds.size() <= (problem_.filter ? 1 : 0) &&
           problem_.in.address.offset == 0 && pitch * schedule_.lanes >= 1024 &&
           pitch <= 2 * problem_.length() + 2;
  }

  void offer(const Tile& tile, bool prefetch) {
    schedule_.prefetch = prefetch;
    uint64_t family = runtime::registers_per_thread(device_, schedule_.threads, schedule_.resident);
    for (const Stage& stage : tile.stages) {
      family =
          family * 1009 + tile.radix(stage) * 13 + ceil_div(tile.items(stage), schedule_.threads);
    }
    recipes_.push_back({.solver = "on-chip",
                        .parameters = schedule_.encode(),
                        .demand = count_demand(problem_, schedule_, tile, device_),
                        .family = family});
  }

  const Problem& problem_;
  const DeviceInfo& device_;
  std::optional<Sharing> shape_;
  int64_t point_bytes_;
  int64_t most_bytes_;  // Of the points in one group.
  Schedule schedule_;
  std::vector<Recipe> recipes_;
};

}  // namespace

std::vector<Recipe> on_chip(const Problem& problem, const DeviceInfo& device,
                            std::span<const int64_t> wanted) {
  return Search(problem, device).run(wanted);
}

}  // namespace undula::fft::gpu

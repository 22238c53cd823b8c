// The time of a pass is a weighted sum of what one thread does in it.
#include "fft/cpu/cost.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace undula::fft::cpu {
namespace {

enum Amount : size_t {
  kPasses,
  kCalls,
  kForks,
  kOperations,
  kButterflyRows,
  kSpilledRows,  // Of butterflies that outgrow the registers.
  kPairedRows,   // That are interleaved or taken apart.
  kCopiedRows,
  kTransposedRows,
  kMultipliedRows,
  kSinglePoints,
  kTileBytesInLevel2,
  kTileBytesBeyond,
  kLevel2Bytes,
  kLevel3Bytes,
  kMemoryBytes,
  kLevel2Jumps,  // Rows that a prefetcher cannot foresee.
  kLevel3Jumps,
  kMemoryJumps,
  kAliasedRows,
  kUntangledRows,
  kTurnedRows,  // That are transposed in registers.
  kFetchedJumps,
  kAliasedLanes,
  kNarrowSpilledRows,  // Where there are 16 registers.
  kTradedBytes,        // Between the caches of cores.
  kStraddlingRows,     // Whose vectors lie across two lines.
};

// 0 is the level 1 cache, and 3 is memory.
int level_of(int64_t bytes, const DeviceInfo& device) {
  // A virtual machine reports the last cache of its whole host.
  const int64_t last = std::min<int64_t>(device.cache_bytes, 32 << 20);
  return bytes <= device.local_bytes_per_group  ? 0
         : bytes <= device.local_bytes_per_unit ? 1
         : 4 * bytes <= 3 * last                ? 2
                                                : 3;
}

int level_of(const Problem& problem, int threads, const DeviceInfo& device) {
  const int64_t bytes = problem.bytes() * (problem.in_place ? 1 : 2);
  // Between passes, points move from one core's cache to another's.
  return std::max(level_of(bytes, device), threads > 1 ? 2 : 0);
}

void add_traffic(Demand& demand, int level, double bytes, int threads = 1) {
  if (threads > 1) demand[kTradedBytes] += bytes;
  if (level > 0) demand[kLevel2Bytes + level - 1] += bytes;
}

}  // namespace

Demand count_demand(const Problem& problem, const Schedule& schedule, int lanes,
                    const DeviceInfo& device) {
  const Shape shape(problem, schedule, lanes);
  const auto tiles = static_cast<double>(ceil_div(shape.tiles, schedule.threads));
  const double rows = tiles * static_cast<double>(shape.rows);
  const double points =
      static_cast<double>(problem.points()) / static_cast<double>(shape.tiles) * tiles;
  const int64_t row_bytes = int64_t{lanes} * complex_bytes(problem.precision);
  const int level = level_of(problem, schedule.threads, device);
  const int64_t across = shape.across < problem.rank() ? problem.dimensions[shape.across].size : 1;
  const int64_t full_tiles = across / lanes;
  const double full =
      static_cast<double>(full_tiles) / static_cast<double>(ceil_div(across, lanes));
  Demand demand{};
  double sweeps = 0;  // Over the tile.

  const double directions = problem.filter ? 2 : 1;
  const int registers = device.vector_bytes == 32 ? 16 : 32;
  for (size_t s = 0; s < schedule.radices.size(); ++s) {
    const int radix = schedule.radices[s];
    demand[kOperations] +=
        directions * rows * (1.0 * codelet_operations(radix) / radix + (s > 0 ? 4 : 0));
    demand[kButterflyRows] += directions * rows * (1 + 2.0 / radix);
    const double spilled = std::max(0.0, 1 - (registers - 6) / (2.0 * radix));
    demand[registers == 16 ? kNarrowSpilledRows : kSpilledRows] +=
        directions * rows * std::pow(spilled, registers == 16 ? 4 : 1);
    sweeps += directions;
  }

  const auto count_factors = [&](const Factors& factors) {
    const auto count_table = [&](int64_t length, bool may_split) {
      const int64_t bytes = length * complex_bytes(problem.precision);
      const bool splits = may_split && bytes > kLargestWholeTwiddleBytes;
      demand[kMultipliedRows] += splits ? 2 * rows : rows;
      sweeps += splits ? 2 : 1;
      if (!splits)
        add_traffic(demand, level_of(2 * bytes, device),
                    points * complex_bytes(problem.precision) / 2);
    };
    if (factors.operand) demand[kTransposedRows] += rows;
    demand[kMultipliedRows] +=
        rows * static_cast<double>(factors.weights.size() + (factors.operand ? 1 : 0));
    for (const Lookup& lookup : factors.lookups) count_table(lookup.table.size, false);
    for (const Twiddle& twiddle : factors.twiddles) count_table(twiddle.n, true);
  };
  if (problem.filter) count_factors(problem.filter->taps.factors);
  if (problem.tangle) demand[kMultipliedRows] += rows;
  if (problem.has_bypass() || problem.tangle) demand[kCalls] += 6 * tiles;
  if (shape.scale_needs_a_pass) demand[kMultipliedRows] += rows;

  for (const auto& [port, route] : {std::pair{&problem.in, shape.in}, {&problem.out, shape.out}}) {
    count_factors(port->factors);
    const double share = (port->bounds.empty() || port->fold ? 1 : 0.5) *
                         (route == Route::single ? 1 : port->parts() / 2.0);
    const double direct = route == Route::direct ? full : 0;
    const bool pairs = port->address.part == 1;
    sweeps += 1 - direct;
    demand[kCopiedRows] += rows * (route == Route::along ? 1 - share : 1 - direct);
    if (route == Route::single) {
      demand[kSinglePoints] += points * share * port->parts() * (port->permutation ? 2 : 1);
    } else if (route == Route::along) {
      const int64_t whole = round_up(shape.rows, std::max(1, pairs ? lanes / 2 : lanes));
      demand[kTransposedRows] += tiles * static_cast<double>(whole) * share * (2 - full);
    } else if (pairs) {
      demand[kPairedRows] += rows * share;
    }
    add_traffic(demand, level, points * share * complex_bytes(problem.precision), schedule.threads);
    const int64_t pitch =
        shape.axis < problem.rank() ? port->pitch(shape.axis) * real_bytes(problem.precision) : 0;
    const int64_t lane_pitch = shape.across < problem.rank()
                                   ? port->pitch(shape.across) * real_bytes(problem.precision)
                                   : 0;
    if (route == Route::along && lane_pitch % 4096 == 0) demand[kAliasedLanes] += rows * share;
    if ((route == Route::along ? lane_pitch : pitch) % device.vector_bytes != 0) {
      demand[kStraddlingRows] += rows * share * (port == &problem.out ? 1 : 0.3);
    }
    if (route != Route::along && pitch > 2 * row_bytes) {
      const bool is_fetched =
          level == 3 && schedule.fetches_ahead && (port == &problem.in || problem.in_place);
      if (level > 0) demand[is_fetched ? kFetchedJumps : kLevel2Jumps + level - 1] += rows * share;
      if (pitch % 2048 == 0 && shape.rows > 8) demand[kAliasedRows] += rows * share;
    }
  }

  // A tile shares its cache with what streams through, and with its twiddles.
  const bool has_twiddles =
      !problem.in.factors.twiddles.empty() || !problem.out.factors.twiddles.empty();
  const int tile_level = level_of(shape.rows * row_bytes * (has_twiddles ? 5 : 3) / 2, device);
  if (tile_level > 0) {
    demand[tile_level == 1 ? kTileBytesInLevel2 : kTileBytesBeyond] =
        rows * static_cast<double>(row_bytes) * sweeps;
  }
  demand[kPasses] = 1;
  demand[kCalls] += tiles * (sweeps + 1);
  if (shape.turn) {
    demand[kTurnedRows] = demand[kTransposedRows] * full / (2 - full);
    if (shape.turn != Turn::square) demand[kOperations] += rows * full * 4;
    if (is_real(*shape.turn)) {
      for (const Amount halved : {kOperations, kSpilledRows, kNarrowSpilledRows})
        demand[halved] *= 1 - full / 2;
      demand[kCopiedRows] *= 1 - full;
    }
    for (const Amount spared : {kTransposedRows, kMultipliedRows, kButterflyRows, kCalls})
      demand[spared] *= 1 - full;
  }
  demand[kForks] = schedule.threads > 1 ? std::log2(schedule.threads) : 0;
  return demand;
}

Demand untangling_demand(const Problem& problem, int threads, int lanes, const DeviceInfo& device) {
  const double rows = static_cast<double>(problem.points()) / lanes / threads;
  const int64_t transforms = problem.points() / problem.dimensions.back().size;
  Demand demand{};
  demand[kPasses] = 1;
  demand[kCalls] = 6.0 * static_cast<double>(transforms) / threads;
  demand[kForks] = threads > 1 ? std::log2(threads) : 0;
  demand[kUntangledRows] = rows;
  add_traffic(demand, level_of(problem, threads, device),
              2.0 * static_cast<double>(problem.bytes()) / threads, threads);
  return demand;
}

Demand streaming_demand(const Problem& problem, const Step& chunks, const DeviceInfo& device) {
  const int threads = chunks.walk.threads;
  const int level = level_of(problem, threads, device);
  Demand demand{};
  if (level > level_of(chunks.problem, 1, device)) {
    add_traffic(demand, level, 2.0 * static_cast<double>(problem.bytes()) / threads, threads);
    if (!problem.dimensions.back().transformed && std::abs(chunks.walk.in_distance) <= 256) {
      demand[kLevel2Jumps + level - 1] = static_cast<double>(problem.bytes()) / 64 / threads;
    }
  }
  demand[kCalls] = static_cast<double>(chunks.walk.count) / threads;
  demand[kForks] = threads > 1 ? std::log2(threads) : 0;
  return demand;
}

Demand least_demand(const Problem& problem, int lanes, const DeviceInfo& device) {
  const double rows = static_cast<double>(problem.bytes()) / complex_bytes(problem.precision) /
                      lanes / problem.threads;
  const double directions = problem.filter ? 2 : 1;
  Demand demand{};
  demand[kPasses] = 1;
  // The best plans spend about this much on each halving. A large prime takes two transforms.
  const int64_t prime = largest_prime_factor(problem.length());
  demand[kOperations] = directions * rows *
                        (4.2 * std::log2(static_cast<double>(problem.length())) +
                         (prime > 31 ? 10 * std::log2(prime) : 0));
  add_traffic(demand, level_of(problem, 1, device),
              static_cast<double>(problem.bytes()) / problem.threads);
  return demand;
}

double price(const Demand& demand, std::span<const double> weights) {
  return 1e-9 * std::inner_product(weights.begin(), weights.end(), demand.begin(), 0.0);
}

// Nanoseconds for one of each amount, fitted to a Zen 5 core.
tune::Model default_model() {
  return tune::Model::from("fft cpu", {
                                          {"pass", 16.9},
                                          {"call", 7},
                                          {"fork", 1.29e+03},
                                          {"operation", 0.166},
                                          {"butterfly row", 0.138},
                                          {"spilled row", 2.16},
                                          {"paired row", 0.00574},
                                          {"copied row", 1.86},
                                          {"transposed row", 0.398},
                                          {"multiplied row", 0.573},
                                          {"single point", 0.4},
                                          {"tile byte in level 2", 0.00155},
                                          {"tile byte beyond", 0.00436},
                                          {"level 2 byte", 0.000838},
                                          {"level 3 byte", 0.00756},
                                          {"memory byte", 0.0525},
                                          {"level 2 jump", 0.0043},
                                          {"level 3 jump", 0.0195},
                                          {"memory jump", 1.09},
                                          {"aliased row", 1.6},
                                          {"untangled row", 2.55},
                                          {"turned row", 0.444},
                                          {"fetched jump", 0.323},
                                          {"aliased lane", 3.51},
                                          {"narrow spilled row", 1.26},
                                          {"traded byte", 0.03},
                                          {"straddling row", 0.145},
                                      });
}

}  // namespace undula::fft::cpu

// A unit works on several groups at once. Its memory, arithmetic and load-store pipes overlap, so a
// wave of groups takes about as long as its busiest pipe, or as one group takes from end to end if
// that is longer.
#include "fft/gpu/cost.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fft/gpu/hooks.hpp"
#include "fft/math/butterfly.hpp"
#include "fft/math/twiddle.hpp"
#include "runtime/driver.hpp"

namespace undula::fft::gpu {
namespace {

// The amounts are for one group, except where they count groups.
enum Amount : size_t {
  kGroupsPerUnit,
  kResident,
  kWarps,
  kMemoryBytes,
  kCachedBytes,
  kReadRuns,  // Stretches of memory. Each has a cost of its own, which tells when they are short.
  kWriteRuns,
  kRaggedRuns,  // Those that start or end inside a sector.
  kSingleOperations,
  kDoubleOperations,
  kSharedAccesses,  // In rows of banks.
  kGlobalAccesses,  // In lines of 128 bytes.
  kBarriers,
  kRemoteBytes,
  kClusterBarriers,
  kClusterSpan,  // The units that a cluster covers.
  kSpilledWords,
  kCrowding,
  kCodeSize,
  kPrefetches,
  kPipedBytes,
  kTickets,
  kKeptShare,  // Of the cache, for what a pipeline has written and will read.
  kRingShare,
  kFactorShare,
  kIsOverfull,  // Whether shared memory takes the last step out of the cache even with no padding.
  kGathers,     // Accesses through a permutation.
  kIdleOperations,      // Of warps that have no item in a stage, and may skip it.
  kCriticalOperations,  // Of the busiest of a unit's four schedulers.
};

// Nanoseconds for one of each, or plain ratios.
enum Weight : size_t {
  kLaunch,
  kLatency,
  kPerMemoryByte,
  kPerCachedByte,
  kPerByteAlone,
  kPerReadRun,
  kPerWriteRun,
  kPerRaggedRun,
  kPerSingle,
  kPerDouble,
  kPerSharedAccess,
  kPerGlobalAccess,
  kPerBarrier,
  kPerRemoteByte,
  kPerClusterBarrier,
  kPerClusterSpan,
  kPerSpilledWord,
  kPerCrowding,
  kPerCodeSize,
  kPerGroup,
  kSerialShare,
  kWarpsToFill,
  kOverlap,
  kPrefetchedShare,  // Of the wait for memory that is left.
  kPerPrefetch,
  kWarpsForMemory,
  kPerSpilledWordInMemory,
  kPerPipedByte,
  kPerTicket,
  kPipedRunShare,
  kShareKept,  // Past which a pipeline starts to lose points from the cache.
  kPerShareLost,
  kRingWeight,
  kClusterLaunch,
  kPipedArithmetic,
  kPerIdle,
  kPerCritical,
  kPerFetch,
  kCodeKept,  // Operations that the instruction cache holds.
  kPipedCodeSize,
  kPerGather,
  kFactorWeight,
  kPerRaggedGroup,
  kPerCrowdedByte,
};

constexpr int kSectorBytes = 32;
constexpr int kLineBytes = 128;
constexpr double kPadded = 1.03;  // Shared memory, over the points in it.
constexpr double kRootOperations = 28;

// Whether a port's runs start on sector boundaries, given that the array does.
bool is_aligned(const Problem& problem, const Tile& tile, const Port& port, int64_t run_bytes) {
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (d == tile.joined) continue;
    const int64_t pitch = port.pitch(d) * real_bytes(problem.precision);
    if (pitch >= run_bytes && pitch % kSectorBytes != 0) return false;
  }
  return run_bytes % kSectorBytes == 0;
}

// The share of a port's points that are in memory.
double stored_share(const Problem& problem, const Port& port) {
  double share = 1;
  for (const Bound& bound : port.bounds) {
    if (port.fold && bound.index.mapped != 0) continue;
    auto [low, high] = extent(bound.index, problem.dimensions);
    high += port.permutation ? bound.index.mapped * port.permutation->prime : 0;
    if (high > 2)
      share = std::min(share, std::max(0.01, static_cast<double>(bound.limit - low) /
                                                 static_cast<double>(high - low)));
  }
  return share;
}

double stored_bytes(const Problem& problem, const Port& port) {
  return port.parts() * element_bytes(port.element, problem.precision);
}

// Repeated runs find a small problem in the cache.
Amount home_of(const Problem& problem, const DeviceInfo& device) {
  if (problem.is_piped()) return kPipedBytes;
  return 4 * problem.bytes() <= device.cache_bytes ? kCachedBytes : kMemoryBytes;
}

int exact_terms(int radix) {
  const int stride = geometric_stride(radix);
  return static_cast<int>(ceil_div(radix, stride)) + stride - 1;
}

class Counter {
 public:
  Counter(const Problem& problem, const Schedule& schedule, const Tile& tile,
          const DeviceInfo& device)
      : problem_(problem),
        schedule_(schedule),
        tile_(tile),
        device_(device),
        warp_(device.vector_bytes / 4.0),
        point_bytes_(complex_bytes(problem.precision)),
        real_(problem.precision == Precision::float32 ? kSingleOperations : kDoubleOperations) {}

  Demand count() {
    const auto& stages = tile_.stages;
    const int64_t tiles = tile_.count(problem_);
    filled_ = static_cast<double>(problem_.points()) /
              static_cast<double>(tiles * tile_.points * tile_.cluster);
    count_port(problem_.in, stages.front(), Domain::time, kReadRuns);
    count_port(problem_.out, stages.back(), problem_.output_domain(), kWriteRuns);
    count_factors(problem_.in.factors, stages[schedule_.stage_in ? 1 : 0],
                  stored_share(problem_, problem_.in));
    count_factors(problem_.out.factors, stages[stages.size() - (schedule_.stage_out ? 2 : 1)],
                  stored_share(problem_, problem_.out));
    if (problem_.tangle) {
      const double pairs = tile_.points / warp_ / (problem_.tangle->on_load ? 1 : 2);
      demand_[real_] += 10 * pairs;
      demand_[kGlobalAccesses] += pairs * rows_per_access();
      demand_[kSingleOperations] +=
          (tile_.cluster > 1 || problem_.axes().size() > 1 ? 20 : 6) * pairs;
      if (!problem_.tangle->on_load && tile_.cluster > 1) {
        demand_[kClusterBarriers] += 2 * halves();
        demand_[kRemoteBytes] += tile_.points * point_bytes_ / 2;
      }
    }
    for (size_t s = 0; s < stages.size(); ++s) {
      const double before = demand_[real_];
      count_stage(stages[s]);
      const double each = (demand_[real_] - before) / visits(stages[s]);
      const double rounds =
          static_cast<double>(ceil_div(tile_.items(stages[s]), schedule_.threads));
      demand_[kIdleOperations] +=
          each * (rounds * std::ceil(schedule_.threads / warp_) - visits(stages[s]));
      demand_[kCriticalOperations] +=
          each * std::ceil(visits(stages[s]) / 4) * (real_ == kDoubleOperations ? 2 : 1);
      if (s > 0) count_exchange(stages[s - 1], stages[s]);
    }

    int busiest = 0;
    for (const Stage& stage : stages) busiest = std::max(busiest, tile_.items(stage));
    const double warps = std::ceil(std::min(busiest, schedule_.threads) / warp_);
    const int registers =
        runtime::registers_per_thread(device_, schedule_.threads, schedule_.resident);
    const double shared = stages.size() == 1 ? 0 : tile_.points * point_bytes_ / halves();
    demand_[kGroupsPerUnit] = static_cast<double>(tiles * tile_.cluster) / device_.units;
    demand_[kResident] = schedule_.resident;
    demand_[kWarps] = warps;
    demand_[kClusterSpan] = tile_.cluster > 1 ? 1.0 * tile_.cluster / schedule_.resident : 0;
    demand_[kSpilledWords] =
        warps * static_cast<double>(stages.size()) *
        std::max(0, registers_needed(problem_, tile_, schedule_.threads) - registers);
    demand_[kCrowding] = crowding(device_, static_cast<int64_t>(shared), schedule_.resident);
    demand_[kCodeSize] = (demand_[kSingleOperations] + demand_[kDoubleOperations]) / warps;
    demand_[kIsOverfull] =
        crowding(device_, static_cast<int64_t>(shared / kPadded), schedule_.resident) < 1 ? 0 : 1;
    demand_[kPrefetches] = schedule_.prefetch ? 1 : 0;
    demand_[kTickets] = problem_.is_piped() ? 1 : 0;
    return demand_;
  }

 private:
  double halves() const { return schedule_.in_halves ? 2 : 1; }

  // How often a warp goes through a stage's code.
  double visits(const Stage& stage) const {
    const int items = tile_.items(stage);
    const int full_rounds = items / schedule_.threads;
    return full_rounds * std::ceil(schedule_.threads / warp_) +
           std::ceil(items % schedule_.threads / warp_);
  }

  double rows_per_access() const { return warp_ * point_bytes_ / kLineBytes; }

  void count_port(const Port& port, const Stage& stage, Domain domain, Amount runs) {
    const double share = stored_share(problem_, port);
    const double each = stored_bytes(problem_, port);
    // Mirror images that lie in another tile are read twice.
    const bool reads_twice = runs == kReadRuns && problem_.tangles_on_load() &&
                             problem_.tangle->weight.table.size > problem_.length() + 1;
    const double bytes = tile_.points * each * filled_ * share * (reads_twice ? 2 : 1);
    const int64_t tile_run = tile_.run(stage, port, domain, true) * static_cast<int64_t>(each);
    const double warp_run =
        std::min(warp_, static_cast<double>(tile_.run(stage, port, domain, false))) * each;
    const int moves = (moves_in_pairs(port) ? 1 : port.parts()) *
                      (runs == kReadRuns && problem_.tangles_on_load() ? 2 : 1);
    const double accesses = visits(stage) * tile_.points_per_item(stage) * share * moves;
    const double pieces = warp_ * each / warp_run;
    demand_[home_of(problem_, device_)] += bytes;
    demand_[runs] += bytes / static_cast<double>(tile_run);
    if (!is_aligned(problem_, tile_, port, tile_run)) {
      demand_[kRaggedRuns] += bytes / static_cast<double>(tile_run);
    }
    // Every piece that a warp writes goes out as whole sectors.
    if (runs == kWriteRuns && std::fmod(warp_run, kSectorBytes) != 0) {
      demand_[kCachedBytes] += accesses * pieces * kSectorBytes;
    }
    demand_[kGlobalAccesses] += accesses * pieces * std::max(1.0, warp_run / kLineBytes);
    demand_[kSingleOperations] += accesses * (port.bounds.empty() ? 1 : 3);
    if (port.start) demand_[kGlobalAccesses] += visits(stage);
    if (port.permutation) {
      demand_[kGathers] += accesses;
      demand_[kSingleOperations] += 8 * accesses;
      if (stage.action == Action::copy)
        demand_[kSharedAccesses] += 2 * accesses * rows_per_access();
    }
  }

  void count_factors(const Factors& factors, const Stage& stage, double share) {
    const int radix = tile_.radix(stage);
    const double products = visits(stage) * radix * share;
    for (const Lookup& lookup : factors.lookups) {
      demand_[real_] += 4 * products;
      demand_[kGlobalAccesses] += products * rows_per_access();
      // A large table does not stay in the level 1 cache.
      const double bytes = static_cast<double>(lookup.table.size) * point_bytes_;
      demand_[kCachedBytes] += tile_.points * point_bytes_ * share * std::min(1.0, bytes / 65536);
    }
    const auto others = static_cast<double>(factors.weights.size() + (factors.operand ? 1 : 0));
    demand_[real_] += others * 3 * products;
    demand_[kGlobalAccesses] += others * products * rows_per_access();
    const auto twiddles = static_cast<double>(factors.twiddles.size());
    demand_[real_] +=
        twiddles * (7 * products + visits(stage) * exact_terms(radix) * kRootOperations);
  }

  void count_stage(const Stage& stage) {
    const double times = visits(stage);
    // Finding an item's digits takes divisions, unless they come round evenly with the threads.
    int64_t span = 1;
    for (const int digit : stage.order) {
      span *= tile_.local_size(stage, digit);
      const bool even = schedule_.threads % span == 0 || span % schedule_.threads == 0;
      demand_[kSingleOperations] += 3 * (even ? std::ceil(schedule_.threads / warp_) : times);
    }
    if (stage.line == kNoDigit) return;
    const Digit& digit = tile_.digits[stage.line];
    const double directions = stage.action == Action::filter ? 2 : 1;
    demand_[real_] += directions * times * butterfly_operations(digit.size);
    if (digit.frequency_weight > 1) {
      const int loads = exact_terms(digit.size) - 1;
      demand_[real_] += directions * times * 4 * (2 * (digit.size - 1) - loads);
      demand_[kGlobalAccesses] += directions * times * loads * rows_per_access();
      demand_[kSingleOperations] += directions * times * loads;
    }
    if (stage.action != Action::filter) return;
    count_factors(problem_.filter->taps.factors, stage, 1);
    if (const auto operand = spectrum_operand(problem_)) {
      const double run =
          static_cast<double>(tile_.run(stage, *operand, Domain::frequency, false)) * point_bytes_;
      const double bytes = tile_.points * point_bytes_;
      demand_[kGlobalAccesses] += bytes / std::min<double>(run, kLineBytes) - bytes / kLineBytes;
      demand_[kCachedBytes] +=
          bytes * std::max(1.0, kSectorBytes / run) *
          std::min(1.0, static_cast<double>(extent(operand->address, problem_.dimensions).high) *
                            point_bytes_ / 131072);
    }
  }

  void count_exchange(const Stage& writer, const Stage& reader) {
    const double accesses =
        visits(writer) * tile_.radix(writer) + visits(reader) * tile_.points_per_item(reader);
    demand_[kSharedAccesses] += accesses * rows_per_access();
    demand_[kSingleOperations] += accesses * halves();
    if (writer.spread == reader.spread) {
      demand_[kBarriers] += 2 * halves();
    } else {
      demand_[kClusterBarriers] += 2 * halves();
      demand_[kRemoteBytes] += tile_.points * point_bytes_ * (1 - 1.0 / tile_.cluster);
    }
  }

  const Problem& problem_;
  const Schedule& schedule_;
  const Tile& tile_;
  const DeviceInfo& device_;
  double warp_;
  double point_bytes_;
  Amount real_;
  double filled_ = 1;  // The share of a tile that holds points, on average.
  Demand demand_{};
};

}  // namespace

int registers_needed(const Problem& problem, const Tile& tile, int threads) {
  const int words = complex_bytes(problem.precision) / 4;
  int most = 0;
  for (const Stage& stage : tile.stages) {
    const int radix = tile.points_per_item(stage);
    const int points = radix * static_cast<int>(ceil_div(tile.items(stage), threads));
    // A butterfly of a large prime holds its sums and differences beside its results.
    const int spare = radix > 13 && radix % 2 == 1 && is_prime(radix) ? radix / 2 : radix / 8;
    const bool has_mirrors = problem.tangles_on_load() && &stage == &tile.stages.front();
    // Each further item that a thread loads or stores has an address and a guard of its own.
    const bool is_outer =
        stage.line != kNoDigit && (&stage == &tile.stages.front() || &stage == &tile.stages.back());
    const int addresses =
        is_outer && points > radix && tile.digits.size() > tile.stages.size() ? 10 : 0;
    // A filter's factors arrive while all points are held.
    const int factors =
        stage.action == Action::filter || stage.action == Action::untangle ? points / 6 : 0;
    most = std::max(
        most, words * (points + spare + factors + (has_mirrors ? points / 4 : 0)) + addresses);
  }
  const bool computes_roots =
      !problem.in.factors.twiddles.empty() || !problem.out.factors.twiddles.empty();
  return most + 14 + 3 * words + (problem.filter ? 3 * words : 0) +
         (computes_roots ? 3 * words * words / 2 : 0);
}

double crowding(const DeviceInfo& device, int64_t shared_bytes, int resident) {
  // Shared memory comes out of that cache in large steps.
  const double share = (kPadded * static_cast<double>(shared_bytes) + 1024) * resident /
                       static_cast<double>(device.local_bytes_per_unit);
  return share > 0.86 ? 1 : share > 0.72 ? 0.25 : 0;
}

Demand count_demand(const Problem& problem, const Schedule& schedule, const Tile& tile,
                    const DeviceInfo& device) {
  return Counter(problem, schedule, tile, device).count();
}

Demand overflow(const Problem& problem, int64_t kept_bytes, int64_t ring_bytes,
                const DeviceInfo& device) {
  // The factors that all chunks share compete with them.
  const int64_t factors = problem.filter ? problem.length() * complex_bytes(problem.precision) : 0;
  const auto cache = static_cast<double>(device.cache_bytes);
  Demand demand{};
  demand[kKeptShare] = static_cast<double>(kept_bytes) / cache;
  demand[kFactorShare] = static_cast<double>(factors) / cache;
  demand[kRingShare] = static_cast<double>(ring_bytes) / cache;
  demand[kMemoryBytes] = 2 * static_cast<double>(problem.bytes()) / device.units;
  return demand;
}

double least_seconds(const Problem& problem, const DeviceInfo& device, std::span<const double> w) {
  const double bytes = (stored_share(problem, problem.in) * stored_bytes(problem, problem.in) +
                        stored_share(problem, problem.out) * stored_bytes(problem, problem.out)) *
                       static_cast<double>(problem.points()) * (problem.is_complex() ? 1 : 0.5);
  const Amount home = home_of(problem, device);
  const double each = w[home == kMemoryBytes  ? kPerMemoryByte
                        : home == kPipedBytes ? kPerPipedByte
                                              : kPerCachedByte];
  return 1e-9 * (w[kLaunch] + std::max(w[kLatency], bytes * each / device.units));
}

double price(const Demand& d, std::span<const double> w) {
  if (d[kGroupsPerUnit] == 0) {
    const double excess = d[kKeptShare] + d[kRingShare] * w[kRingWeight] +
                          d[kFactorShare] * w[kFactorWeight] - w[kShareKept];
    return 1e-9 * d[kMemoryBytes] * w[kPerMemoryByte] *
           std::clamp(excess * w[kPerShareLost], 0.0, 2.0);
  }
  const double together = std::min(d[kResident], std::ceil(d[kGroupsPerUnit]));
  const double rounds = d[kGroupsPerUnit] / together;
  // The last wave is not full, and groups that started together drift apart.
  const double waves = rounds <= 1 ? 1 : (rounds + std::ceil(rounds)) / 2;
  const double in_memory = d[kMemoryBytes] > 0 ? 1 : d[kPipedBytes] > 0 ? w[kPipedRunShare] : 0.25;
  // It takes many warps to keep memory busy, and asking for everything twice is not quite free.
  const double waste = 1 + w[kWarpsForMemory] / (together * d[kWarps]) +
                       d[kPrefetches] * w[kPerPrefetch] + d[kIsOverfull] * w[kPerCrowdedByte] +
                       (d[kRaggedRuns] > 0 ? together * w[kPerRaggedGroup] : 0);
  const double memory =
      d[kMemoryBytes] * w[kPerMemoryByte] * waste + d[kSpilledWords] * w[kPerSpilledWordInMemory] +
      d[kCachedBytes] * w[kPerCachedByte] + d[kPipedBytes] * w[kPerPipedByte] +
      in_memory * (d[kReadRuns] * w[kPerReadRun] + d[kWriteRuns] * w[kPerWriteRun] +
                   d[kRaggedRuns] * w[kPerRaggedRun]);
  // Long code does not stay in the instruction cache.
  const double arithmetic =
      (d[kSingleOperations] * w[kPerSingle] + d[kDoubleOperations] * w[kPerDouble] +
       d[kIdleOperations] * w[kPerIdle]) *
      (1 + d[kCodeSize] * w[kPerCodeSize]) * (d[kTickets] > 0 ? w[kPipedArithmetic] : 1);
  const double accesses = d[kSharedAccesses] * w[kPerSharedAccess] +
                          d[kGlobalAccesses] * w[kPerGlobalAccess] + d[kGathers] * w[kPerGather] +
                          d[kSpilledWords] * w[kPerSpilledWord] +
                          d[kRemoteBytes] * w[kPerRemoteByte];
  // What does not stay is fetched again for each group, however few its warps are.
  const double excess =
      std::pow(d[kCodeSize] * (d[kTickets] > 0 ? w[kPipedCodeSize] : 1) / w[kCodeKept], 2);
  const double fetching = d[kCodeSize] * w[kPerFetch] * excess / (1 + excess);
  const double alone =
      w[kLatency] + d[kCriticalOperations] * w[kPerCritical] + d[kBarriers] * w[kPerBarrier] +
      d[kClusterBarriers] * w[kPerClusterBarrier] + d[kTickets] * w[kPerTicket] +
      (d[kMemoryBytes] + d[kCachedBytes] + d[kPipedBytes]) * w[kPerByteAlone] *
          (1 + d[kCrowding] * w[kPerCrowding]) * (d[kPrefetches] > 0 ? w[kPrefetchedShare] : 1) +
      (arithmetic + accesses) * w[kSerialShare] * (1 + w[kWarpsToFill] / d[kWarps]);
  const double lost = 1 + d[kClusterSpan] * w[kPerClusterSpan];
  const double power = 1 + w[kOverlap];
  double sum = 0;
  for (const double pipe :
       {memory * d[kGroupsPerUnit] / waves, arithmetic * together * lost,
        accesses * together * lost, (w[kPerGroup] + fetching) * together, alone * lost}) {
    sum += std::pow(pipe, power);
  }
  return 1e-9 * (w[kLaunch] + (d[kClusterSpan] > 0 ? w[kClusterLaunch] : 0) +
                 waves * std::pow(sum, 1 / power));
}

// Fitted to an H100.
tune::Model default_model() {
  return tune::Model::from("fft gpu", {
                                          {"launch", 955},
                                          {"latency", 10.1},
                                          {"memory byte", 0.0423},
                                          {"cached byte", 0.000342},
                                          {"byte alone", 0.00417},
                                          {"read run", 0.353},
                                          {"write run", 0.151},
                                          {"ragged run", 1.06},
                                          {"single operation", 0.122},
                                          {"double operation", 0.248},
                                          {"shared access", 0.113},
                                          {"global access", 0.99},
                                          {"barrier", 44.9},
                                          {"remote byte", 0.0312},
                                          {"cluster barrier", 777},
                                          {"cluster span", 0.0748},
                                          {"spilled word", 0.414},
                                          {"crowding", 4.68},
                                          {"code size", 4.15e-05},
                                          {"group", 111},
                                          {"serial share", 0.362},
                                          {"warps to fill", 4.16},
                                          {"overlap", 1.67},
                                          {"prefetched share", 0.0172},
                                          {"prefetch", 0.000803},
                                          {"warps for memory", 0.192},
                                          {"spilled word in memory", 0.0289},
                                          {"piped byte", 0.0254},
                                          {"ticket", 1.77e+03},
                                          {"piped run share", 1.24},
                                          {"share kept", 0.368},
                                          {"share lost", 1.35},
                                          {"ring weight", 0.809},
                                          {"cluster launch", 228},
                                          {"piped arithmetic", 0.906},
                                          {"idle operation", 0.161},
                                          {"critical operation", 0.212},
                                          {"fetch", 1.1},
                                          {"code kept", 1.29e+04},
                                          {"piped code size", 10.5},
                                          {"gather", 3.77},
                                          {"factor weight", 0.0964},
                                          {"ragged group", 0.00131},
                                          {"crowded byte", 0.05},
                                      });
}

}  // namespace undula::fft::gpu

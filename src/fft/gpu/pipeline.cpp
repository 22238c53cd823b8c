#include "fft/gpu/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fft/gpu/cost.hpp"
#include "fft/gpu/kernel.hpp"
#include "fft/gpu/tile.hpp"
#include "fft/program.hpp"

namespace undula::fft::gpu {
namespace {

constexpr size_t kMostPasses = 5;

// Stand-ins for the kernel's arrays, by which a pass's arrays are traced back to them.
constexpr std::array kArrays{Role::in, Role::out, Role::workspace};

struct Station {
  const Solution* leaf;
  Arguments arrays;
  int64_t tiles = 0;  // In a chunk.
  int64_t lag = 0;    // How many of this pass's turns go by before its first tile.
};

void collect(const Solution& solution, const Arguments& arrays, std::vector<Station>& stations) {
  if (solution.is_leaf()) stations.push_back({&solution, arrays});
  for (size_t i = 0; i < solution.children.size(); ++i) {
    collect(*solution.children[i], arguments_of(solution, i, arrays), stations);
  }
}

// Which ticket does what. The passes take turns, each as often as it has tiles in a chunk.
struct Timetable {
  Timetable(const Solution& passes, const DeviceInfo& device)
      : chunks(passes.problem.chunks()),
        slot_bytes(round_up(passes.workspace_bytes, kWorkspaceAlignment)) {
    collect(passes,
            {DevicePointer(&kArrays[0]), DevicePointer(&kArrays[1]), DevicePointer(&kArrays[2])},
            stations);
    for (Station& station : stations) {
      const Solution& leaf = *station.leaf;
      station.tiles = Tile::make(leaf.problem, Schedule::decode(leaf.recipe.parameters))
                          .value()
                          .count(leaf.problem) /
                      chunks;
      period += station.tiles;
    }
    // A group should find that what it needs is done, so it comes as many tickets later as there
    // are groups running.
    const int64_t running = int64_t{device.units} * passes.problem.sharing.value().resident;
    int64_t ticket = 0;
    for (size_t pass = 0; pass < stations.size(); ++pass) {
      Station& station = stations[pass];
      if (pass > 0) ticket += running;
      station.lag = turns(pass, ticket);
      while (turns(pass, ticket) < station.lag + station.tiles) ++ticket;
    }
    lifetime = ticket;
    if (slot_bytes == 0) return;
    // The same goes for a slot's last chunk, as long as the ring does not crowd the cache.
    slots = std::clamp(2 * device.cache_bytes / 5 / slot_bytes,
                       ceil_div(ticket + running / 3, period), ceil_div(ticket + running, period));
  }

  // How many of the tickets before this one go to a pass (Bresenham, 1965).
  template <class Integer>
  Integer turns(size_t pass, Integer ticket) const {
    int64_t left = period;
    for (size_t earlier = 0; earlier < pass; left -= stations[earlier++].tiles) {
      const Integer rest = ticket - ticket * stations[earlier].tiles / left;
      if constexpr (std::is_same_v<Integer, Value>)
        rest.builder->narrow(rest, {0, ticket.range().high});
      ticket = rest;
    }
    return ticket * stations[pass].tiles / left;
  }

  int64_t tickets() const { return (chunks - 1) * period + lifetime; }
  // One for the tickets, then one for each pass over each chunk.
  int64_t counter_bytes() const {
    return round_up(8 * (1 + chunks * std::ssize(stations)), kWorkspaceAlignment);
  }

  std::vector<Station> stations;
  int64_t chunks;
  int64_t slot_bytes;
  int64_t slots = 0;     // Of scratch, which the chunks use in turn.
  int64_t period = 0;    // The tickets of one chunk.
  int64_t lifetime = 0;  // From the first ticket of a chunk to its last.
};

// What a ticket means to one pass.
struct Turn {
  Value is_due, chunk, tile;
};

class PipelineEmitter {
 public:
  PipelineEmitter(const Timetable& table, const DeviceInfo& device, Parameters& parameters)
      : table_(table),
        device_(device),
        parameters_(parameters),
        builder_(parameters.builder()),
        chunks_(parameters.scalar("chunks", table.chunks, {1, kMostTickets})),
        counters_(parameters.memory(Role::counters)) {}

  void emit() {
    const codegen::Place notice{builder_.shared_memory(codegen::Type::integer, 1),
                                builder_.integer(0)};
    const Value leads = equal(builder_.thread_index(), 0);
    const size_t last = table_.stations.size() - 1;
    builder_.branch(leads, [&] {
      const Value ticket = builder_.draw({counters_, builder_.integer(0)}, {0, kMostTickets});
      builder_.store(notice, std::array{ticket});
      for (size_t pass = table_.slots > 0 ? 0 : 1; pass <= last; ++pass) {
        const Turn turn = turn_of(pass, ticket);
        // The first pass waits for the chunk that had its slot before.
        const size_t earlier = pass > 0 ? pass - 1 : last;
        const Value chunk = turn.chunk - (pass > 0 ? 0 : table_.slots);
        builder_.await(counter(earlier, chunk, both(turn.is_due, builder_.integer(-1) < chunk)),
                       builder_.integer(table_.stations[earlier].tiles));
      }
    });
    builder_.barrier();
    const Value ticket = builder_.load(notice, 1, {0, kMostTickets})[0];
    for (size_t pass = 0; pass <= last; ++pass) {
      const Turn turn = turn_of(pass, ticket);
      builder_.branch(turn.is_due, [&] {
        work(pass, turn);
        if (pass == last && table_.slots == 0) return;
        builder_.barrier();
        builder_.signal(counter(pass, turn.chunk, leads));
      });
    }
  }

 private:
  static constexpr int64_t kMostTickets = std::numeric_limits<int32_t>::max() - 1;

  Turn turn_of(size_t pass, Value ticket) const {
    const Station& station = table_.stations[pass];
    const Value within = ticket % table_.period;
    const Value before = table_.turns(pass, within);
    const Value number = ticket / table_.period * station.tiles + before - station.lag;
    const Value has_begun = builder_.integer(-1) < number;
    const Value counted = select(has_begun, number, builder_.integer(0));
    builder_.narrow(counted, {0, kMostTickets});
    const Value chunk = counted / station.tiles;
    return {both(both(before < table_.turns(pass, within + 1), has_begun), chunk < chunks_), chunk,
            counted % station.tiles};
  }

  codegen::Place counter(size_t pass, Value chunk, Value guard) const {
    return {counters_, chunk * table_.stations.size() + (1 + pass), guard};
  }

  void work(size_t pass, const Turn& turn) {
    const auto& [leaf, arrays, tiles, lag] = table_.stations[pass];
    const auto bind = [&](Role role, DevicePointer array, bool is_last_use) {
      if (array.memory == nullptr) return;
      const Role actual = *static_cast<const Role*>(array.memory);
      if (actual != Role::workspace) return parameters_.redirect(role, {actual, 0, is_last_use});
      const int64_t slot = table_.slot_bytes / codegen::size_of(parameters_.type());
      parameters_.redirect(role, {actual, table_.counter_bytes() + array.offset},
                           turn.chunk % table_.slots * slot);
    };
    bind(Role::in, arrays.in, pass == 0);
    bind(Role::out, arrays.out, pass + 1 == table_.stations.size());
    bind(Role::bypass_in, arrays.bypass_in, false);
    bind(Role::bypass_out, arrays.bypass_out, false);
    emit_tile(leaf->problem, Schedule::decode(leaf->recipe.parameters), device_, parameters_,
              {.chunk = turn.chunk, .tile = turn.tile});
  }

  const Timetable& table_;
  const DeviceInfo& device_;
  Parameters& parameters_;
  codegen::Builder& builder_;
  Value chunks_;
  codegen::MemoryRef counters_;
};

}  // namespace

std::vector<Sharing> pipeline_launches(const DeviceInfo& device) {
  if (!device.groups_may_wait) return {};
  std::vector<Sharing> launches;
  for (const auto& [threads, resident] : {std::pair{256, 2},
                                          {256, 3},
                                          {256, 4},
                                          {128, 4},
                                          {128, 6},
                                          {320, 2},
                                          {384, 1},
                                          {512, 1},
                                          {512, 2}}) {
    if (threads * resident <= device.threads_per_unit)
      launches.push_back({threads, resident, true});
  }
  return launches;
}

bool lay_pipeline(Recipe& recipe, const Solution& passes, const DeviceInfo& device) {
  const Timetable table(passes, device);
  if (table.stations.size() < 2 || table.stations.size() > kMostPasses) return false;
  recipe.scratch_bytes = table.counter_bytes() + table.slots * table.slot_bytes;
  // Chunks are written at the start of their lifetime, and read at its end.
  const int64_t chunk_bytes = std::max(table.slot_bytes, passes.problem.bytes() / table.chunks);
  recipe.demand =
      overflow(passes.problem, chunk_bytes * (table.lifetime - table.period) / table.period,
               table.slots * table.slot_bytes, device);
  return true;
}

std::string describe_pipeline(const Solution& pipeline, const DeviceInfo& device) {
  const Timetable table(*pipeline.children.front(), device);
  return fmt::format("{} chunks, through {}", table.chunks,
                     table.slots > 0 ? fmt::format("a ring of {}", table.slots) : "the output");
}

GeneratedKernel generate_pipeline(const Solution& pipeline, const DeviceInfo& device) {
  const Problem& problem = pipeline.children.front()->problem;
  const Timetable table(*pipeline.children.front(), device);
  GeneratedKernel result;
  codegen::Builder builder("pipeline", launch_shape(problem.sharing.value(), device));
  Parameters parameters(builder, problem.precision, result);
  PipelineEmitter(table, device, parameters).emit();
  result.groups = table.tickets();
  result.counter_bytes = table.counter_bytes();
  result.kernel = builder.finish();
  return result;
}

}  // namespace undula::fft::gpu

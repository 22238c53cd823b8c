#include "fft/gpu/kernel.hpp"

#include <algorithm>
#include <utility>

#include "fft/gpu/hooks.hpp"
#include "fft/gpu/shared_layout.hpp"
#include "fft/math/twiddle.hpp"

namespace undula::fft::gpu {
namespace {

using codegen::Builder;
using codegen::MemoryRef;
using codegen::Place;

// One thread's share of a stage. Threads left over repeat the last item and store nothing.
struct Item {
  std::vector<Value> digits;  // The line's own digit is zero here.
  Value is_active;
  std::vector<Complex> values{};
  Value permuted{};  // Where staging has undone a permutation, its value.
};

class TileEmitter {
 public:
  TileEmitter(const Problem& problem, const Schedule& schedule, const DeviceInfo& device,
              Parameters& parameters, const Assignment& assignment)
      : problem_(problem),
        schedule_(schedule),
        tile_(Tile::make(problem, schedule).value()),
        shared_bytes_(shared_budget(device, schedule.resident)),
        parameters_(parameters),
        builder_(parameters.builder()),
        hooks_(parameters, problem,
               assignment.starts.present() ? assignment.starts : builder_.integer(0)),
        rank_(builder_.group_index() % tile_.cluster),
        origin_(problem.rank(), builder_.integer(0)),
        limits_(problem.rank()) {
    shared_is_in_use_ = problem.is_piped();  // It has held the group's ticket.
    if (assignment.tile.present()) {
      locate(assignment.tile, false);
      if (assignment.chunk.present()) locate(assignment.chunk, true);
    } else if (tile_.extents[0] > 1 && !problem.dimensions[0].transformed) {
      limits_[0] = assignment.count;
    }
  }

  int64_t groups() const { return tile_.count(problem_) * tile_.cluster; }

  void emit() {
    const auto& stages = tile_.stages;
    // Factors are applied where whole lines are at hand, unless they must wait for untangling.
    const size_t first = schedule_.stage_in ? 1 : 0;
    const size_t last =
        stages.size() - (schedule_.stage_out && !problem_.tangles_on_store() ? 2 : 1);
    std::vector<Item> items = items_of(stages.front(), problem_.in);
    for (Item& item : items) load(stages.front(), item);
    if (schedule_.prefetch) prefetch();
    for (size_t s = 0; s < stages.size(); ++s) {
      const Stage& stage = stages[s];
      const bool is_final = s + 1 == stages.size();
      if (!is_final && stage.spread != stages[s + 1].spread) builder_.cluster_arrive();
      for (Item& item : items) {
        hooks_.turn_back(stage.action == Action::backward);
        if (s == first) {
          hooks_.after_load(problem_.tangle ? active_line(stage, item, Domain::time)
                                            : line(stage, item, Domain::time),
                            item.values);
        }
        if (stage.action == Action::untangle) {
          hooks_.untangle_and_store(active_line(stage, item, Domain::frequency), item.values);
          continue;
        }
        transform(stage, item);
        if (s == last)
          hooks_.before_store(problem_.out, line(stage, item, problem_.output_domain()),
                              item.values);
        if (is_final) store(stage, item);
      }
      if (!is_final) items = exchange(stage, items, stages[s + 1]);
    }
    if (reads_other_groups(stages.back())) builder_.cluster_wait();
  }

 private:
  // Neighbouring groups take neighbouring tiles. The size of the slowest batch dimension is an
  // argument, so that one kernel serves any number of transforms.
  void locate(Value rest, bool among_chunks) {
    const auto is_counted = [&](size_t d) {
      return d != tile_.joined && !problem_.dimensions[d].transformed &&
             problem_.dimensions[d].counts_chunks == among_chunks;
    };
    size_t slowest = 0;
    while (slowest < problem_.rank() && !is_counted(slowest)) ++slowest;
    for (size_t d = problem_.rank(); d-- > slowest;) {
      if (!is_counted(d)) continue;
      const int64_t size = tile_.span(problem_, d);
      const int64_t extent = tile_.extents[d];
      const int64_t tiles = ceil_div(size, extent);
      if (d == slowest && problem_.is_piped()) {
        origin_[d] = rest * extent;
        if (size % extent != 0) limits_[d] = builder_.integer(size);
      } else if (d == slowest && !problem_.hooks_depend_on(d) &&
                 size == problem_.dimensions[d].size) {
        origin_[d] = rest * extent;
        count_ = parameters_.scalar("count", size, {.low = 1});
        if (extent > 1) limits_[d] = count_;
      } else {
        origin_[d] = (d == slowest ? minimum(rest, tiles - 1) : rest % tiles) * extent;
        rest = rest / tiles;
        if (size % extent != 0) limits_[d] = builder_.integer(size);
      }
    }
  }

  // Far enough ahead to hide memory's latency, and near enough that the cache keeps it.
  void prefetch() {
    constexpr int64_t kBytesAhead = 3 << 20;
    const int unit = element_bytes(problem_.in.element, problem_.precision);
    const int64_t pitch = problem_.in.address.steps[0];
    const int64_t extent = tile_.extents[0];
    const int64_t share = extent * pitch / tile_.cluster;
    const Value first = origin_[0] + round_up(ceil_div(kBytesAhead, pitch * unit), extent);
    const Value guard = both(equal(builder_.thread_index(), 0), first + extent < count_);
    builder_.prefetch(
        {parameters_.memory(Role::in, problem_.in.element), first * pitch + rank_ * share, guard},
        builder_.integer(share * unit));
  }

  // `port` is the one that the stage uses, if it is a copy.
  std::vector<Item> items_of(const Stage& stage, const Port& port) {
    std::vector<Item> items;
    const int count = tile_.items(stage);
    for (int first = 0; first < count; first += schedule_.threads) {
      const Value number = builder_.thread_index() + first;
      Item item{std::vector(tile_.digits.size(), builder_.integer(0)), number < count};
      Value rest = minimum(number, count - 1);
      for (const int digit : stage.order) {
        const int size = tile_.counted_size(stage, digit);
        item.digits[digit] = rest % size + rank_ * (digit == stage.spread ? size : 0);
        rest = rest / size;
      }
      if (stage.action == Action::copy && port.permutation) unpermute(stage, item, port);
      items.push_back(std::move(item));
    }
    return items;
  }

  // The item's digits have counted places in memory. Now they name the point that belongs there.
  void unpermute(const Stage& stage, Item& item, const Port& port) {
    const size_t axis = problem_.axes().front();
    const Value position = line(stage, item, Domain::time).start[axis];
    builder_.narrow(position, {0, problem_.length() - 1});
    item.permuted = position + 1;
    Value rest = hooks_.unpermuted(port, position);
    for (size_t i = schedule_.butterflies.size(); i-- > 0;) {
      item.digits[i] = rest % tile_.digits[i].size;
      rest = rest / tile_.digits[i].size;
    }
  }

  Line line(const Stage& stage, const Item& item, Domain domain) const {
    Line result{origin_, {}, tile_.radix(stage)};
    for (size_t i = 0; i < tile_.digits.size(); ++i) {
      const Digit& digit = tile_.digits[i];
      Value& coordinate = result.start[digit.dimension];
      coordinate = coordinate + item.digits[i] * digit.weight(domain);
    }
    for (size_t d = 0; d < problem_.rank(); ++d) {
      if (limits_[d].present()) result.exists = both(result.exists, result.start[d] < limits_[d]);
    }
    if (tile_.joined) {
      Value& fast = result.start[*tile_.joined + 1];
      const int64_t size = problem_.dimensions[*tile_.joined + 1].size;
      result.start[*tile_.joined] = fast / size;
      fast = fast % size;
    }
    if (stage.line != kNoDigit) {
      result.dimension = tile_.digits[stage.line].dimension;
      result.step = tile_.digits[stage.line].weight(domain);
    }
    return result;
  }

  Line active_line(const Stage& stage, const Item& item, Domain domain) const {
    Line result = line(stage, item, domain);
    result.exists = both(result.exists, item.is_active);
    return result;
  }

  void load(const Stage& stage, Item& item) {
    const Line points = active_line(stage, item, Domain::time);
    for (int i = 0; i < points.count; ++i) {
      item.values.push_back(hooks_.load(problem_.in, Role::in, points, i, item.permuted));
    }
  }

  void store(const Stage& stage, const Item& item) {
    const Line points = active_line(stage, item, problem_.output_domain());
    for (int i = 0; i < points.count; ++i) {
      hooks_.store(problem_.out, Role::out, points, i, item.values[i], item.permuted);
    }
  }

  // Decimation in time. With the frequency k of the axis's earlier digits, whose sizes multiply to
  // m, point i of a butterfly of radix r is first turned by w_(m r)^(k i). Going back through a
  // convolution is the same in reverse.
  void transform(const Stage& stage, Item& item) {
    if (stage.action == Action::copy) {
      if (problem_.filter && schedule_.butterflies.empty()) {
        hooks_.filter(line(stage, item, Domain::frequency), item.is_active, item.values);
      }
      return;
    }
    const Digit& digit = tile_.digits[stage.line];
    Value k = builder_.integer(0);
    for (int i = 0; i < stage.line; ++i) {
      if (tile_.digits[i].dimension != digit.dimension) continue;
      k = k + item.digits[i] * tile_.digits[i].frequency_weight;
    }
    const auto turn = [&](bool backward) {
      const int64_t m = digit.frequency_weight;
      const Source root = [&](int i) { return hooks_.tabulated_root(k, m, i, m * digit.size); };
      const auto roots = geometric_sequence(digit.size, root, root);
      for (int i = 1; i < digit.size; ++i) {
        item.values[i] = item.values[i] * (backward ? conj(roots[i]) : roots[i]);
      }
    };
    if (stage.action != Action::backward) {
      turn(problem_.backward);
      item.values = butterfly(item.values, problem_.backward);
    }
    if (stage.action == Action::filter) {
      hooks_.filter(line(stage, item, Domain::frequency), item.is_active, item.values);
    }
    if (stage.action != Action::forward) {
      hooks_.turn_back(true);
      item.values = butterfly(item.values, true);
      turn(true);
    }
  }

  bool reads_other_groups(const Stage& stage) const {
    return stage.action == Action::untangle && tile_.cluster > 1;
  }

  // The item that holds these frequencies, in the same transform.
  Item moved_to(const std::vector<Value>& frequencies, Item item) const {
    for (const size_t axis : problem_.axes()) {
      Value rest = frequencies[axis];
      builder_.narrow(rest, {0, problem_.dimensions[axis].size - 1});
      for (size_t i = 0; i < schedule_.butterflies.size(); ++i) {
        if (tile_.digits[i].dimension != axis) continue;
        item.digits[i] = rest % tile_.digits[i].size;
        rest = rest / tile_.digits[i].size;
      }
    }
    return item;
  }

  // Hands the points from the items of one stage to those of the next.
  std::vector<Item> exchange(const Stage& writer, const std::vector<Item>& written,
                             const Stage& reader) {
    const int width = schedule_.in_halves ? 1 : 2;
    const int element_bytes = width * real_bytes(problem_.precision);
    const SharedLayout layout = choose_layout(tile_, writer, reader, element_bytes,
                                              static_cast<int>(shared_bytes_ / element_bytes));
    const MemoryRef shared = builder_.shared_memory(codegen::real_type(problem_.precision),
                                                    int64_t{layout.size} * width);
    const bool remote = writer.spread != reader.spread;
    const auto place = [&](const Stage& stage, const Item& item, int i, bool is_anywhere = false) {
      Place where{shared, builder_.integer(0)};
      for (int digit = 0; digit < std::ssize(tile_.digits); ++digit) {
        Value value = item.digits[digit] + (digit == stage.line ? i : 0);
        if (digit == reader.spread) {
          const int size = tile_.local_size(reader, digit);
          if (digit != stage.spread || is_anywhere) where.owner = value / size;
          value = value - (where.owner.present() ? where.owner : rank_) * size;
        }
        where.index = where.index + value * (layout.strides[digit] * width);
      }
      return where;
    };

    std::vector<Item> items = items_of(reader, problem_.out);
    const bool pulls = reads_other_groups(reader);
    for (int part = 0; part < 2; part += width) {
      if (remote) {
        if (part > 0) builder_.cluster_arrive();
        builder_.cluster_wait();
      } else if (pulls && part > 0) {
        builder_.cluster_wait();
      } else if (std::exchange(shared_is_in_use_, true)) {
        builder_.barrier();
      }
      for (const Item& item : written) {
        for (int i = 0; i < std::ssize(item.values); ++i) {
          Place where = place(writer, item, i);
          where.guard = item.is_active;
          const std::array parts{item.values[i].re, item.values[i].im};
          builder_.store(where, std::span(parts).subspan(part, width));
        }
      }
      if (remote || pulls) {
        builder_.cluster_arrive();
        builder_.cluster_wait();
        shared_is_in_use_ = true;
      } else {
        builder_.barrier();
      }
      for (Item& item : items) {
        std::vector<Place> places(tile_.radix(reader));
        for (int i = 0; i < std::ssize(places); ++i) places[i] = place(reader, item, i);
        if (reader.action == Action::untangle) {
          const bool lacks_middle = tile_.digits[reader.halved].size % 2 == 0;
          for (const Line& image :
               hooks_.images(line(reader, item, Domain::frequency), lacks_middle)) {
            places.push_back(place(reader, moved_to(image.start, item), 0, true));
            places.back().guard = image.exists;
          }
        }
        item.values.resize(places.size());
        for (size_t i = 0; i < places.size(); ++i) {
          const auto parts = builder_.load(places[i], width);
          if (part == 0) item.values[i].re = parts.front();
          if (part + width == 2) item.values[i].im = parts.back();
        }
      }
      if (pulls) builder_.cluster_arrive();
    }
    return items;
  }

  const Problem& problem_;
  const Schedule& schedule_;
  Tile tile_;
  int64_t shared_bytes_;
  Parameters& parameters_;
  Builder& builder_;
  Hooks hooks_;
  Value rank_;                 // Of this group in its cluster.
  Value count_;                // The size of the slowest batch dimension.
  std::vector<Value> origin_;  // Of the tile, in each dimension.
  std::vector<Value> limits_;  // Present for the dimensions that a tile can overhang.
  bool shared_is_in_use_ = false;
};

}  // namespace

GeneratedKernel generate(const Problem& problem, const Schedule& schedule,
                         const DeviceInfo& device) {
  GeneratedKernel result;
  Builder builder("fft", {schedule.threads, schedule.cluster, schedule.resident, 0,
                          device.starts_kernels_early});
  Parameters parameters(builder, problem.precision, result);
  TileEmitter emitter(problem, schedule, device, parameters,
                      {.tile = builder.group_index() / schedule.cluster});
  emitter.emit();
  result.groups = emitter.groups();
  result.kernel = builder.finish();
  return result;
}

void emit_tile(const Problem& problem, const Schedule& schedule, const DeviceInfo& device,
               Parameters& parameters, const Assignment& assignment) {
  TileEmitter(problem, schedule, device, parameters, assignment).emit();
}

codegen::LaunchShape launch_shape(const Sharing& sharing, const DeviceInfo& device) {
  return {.threads = sharing.threads,
          .resident_groups = sharing.resident,
          .starts_early = device.starts_kernels_early && !sharing.is_piped};
}

int64_t shared_budget(const DeviceInfo& device, int resident) {
  // CUDA keeps a kibibyte for each group.
  const int64_t reserved = device.backend == Backend::cuda ? 1024 : 0;
  return std::min(device.local_bytes_per_group,
                  device.local_bytes_per_unit / resident / 128 * 128 - reserved);
}

}  // namespace undula::fft::gpu

// Each pass goes a chunk at a time, and a chunk's messages travel while the next is transformed.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/roots.hpp"
#include "distributed/one_host.hpp"
#include "distributed/transfer.hpp"
#include "runtime/buffers.hpp"
#include "runtime/visit.hpp"

namespace undula::distributed {
namespace {

using fft::Kind;

// Also that all ranks were told the same.
void check(const Transform& t, Ranks& ranks) {
  require(!t.shape.empty() && t.shape.size() <= 3,
          "a distributed transform has 1 to 3 axes, not {}", t.shape.size());
  require(std::ranges::min(t.shape) > 0 && checked_product(t.shape) < int64_t{1} << 50,
          "a distributed array cannot have the shape ({})", fmt::join(t.shape, ", "));
  const std::array choices{static_cast<int>(t.kind),          static_cast<int>(t.precision),
                           static_cast<int>(t.direction),     static_cast<int>(t.norm),
                           static_cast<int>(t.decomposition), int{t.is_transposed},
                           int{t.input.has_value()},          int{t.output.has_value()}};
  require(ranks.agree(
              fingerprint(fmt::format("{}; {}", fmt::join(t.shape, " "), fmt::join(choices, " ")))),
          "the ranks describe different transforms, or only some of them give boxes");
}

Boxes boxes_of(const std::optional<Box>& own, size_t axes, Ranks& ranks) {
  if (!own) return {};
  require(own->low.size() == axes && own->high.size() == axes,
          "a box must have {} lows and {} highs", axes, axes);
  Boxes boxes(ranks.size);
  for (size_t d = 0; d < axes; ++d) {
    const std::array ends{ranks.listed(own->low[d]), ranks.listed(own->high[d])};
    for (int rank = 0; rank < ranks.size; ++rank) {
      boxes[rank].low.push_back(ends[0][rank]);
      boxes[rank].high.push_back(ends[1][rank]);
    }
  }
  return boxes;
}

Holdings whole_blocks(const Boxes& boxes, const std::vector<int>& order) {
  Holdings holdings;
  for (const Box& box : boxes) holdings.push_back({Block(box, order)});
  return holdings;
}

// Along the slowest axis that a pass does not transform, but for the fastest of all.
std::vector<Block> chunks_of(const Stage& stage, const Box& box, const std::vector<int>& order,
                             int64_t chunks) {
  const Block all(box, order);
  const auto axis = std::ranges::find_if(
      stage.out_order, [&](int own) { return !std::ranges::contains(stage.axes, own); });
  if (axis == stage.out_order.end() || *axis == stage.out_order.back()) return {all};
  std::vector<Block> blocks;
  for (int64_t i = 0; i < chunks; ++i) blocks.push_back(all.within(part_of(box, *axis, i, chunks)));
  return blocks;
}

std::vector<runtime::Exchange::Part> placed(std::vector<runtime::Exchange::Part> parts,
                                            DevicePointer array) {
  for (auto& part : parts) part.start = array + part.start.offset;
  return parts;
}

}  // namespace

class Plan::State {
 public:
  State(const Transform& transform, std::shared_ptr<Ranks> given, const Device& on,
        fft::Options options)
      : ranks(std::move(given)),
        device(on),
        route(transform, ranks->size, boxes_of(transform.input, transform.shape.size(), *ranks),
              boxes_of(transform.output, transform.shape.size(), *ranks)),
        in(extent_of("the input", transform.precision, transform.kind != Kind::real_to_complex,
                     route.input)),
        out(extent_of("the output", transform.precision, transform.kind != Kind::complex_to_real,
                      route.output)),
        exchange_(*ranks, device) {
    options.threads = ranks->own_threads(options.threads);
    on_one_host_ = OnOneHost::make(transform, route, *ranks, device, options);
    if (on_one_host_) return;
    std::vector<int> natural(route.shape.size());
    std::ranges::iota(natural, 0);
    const Stage& first = route.stages.front();
    if (first.in != route.input) {
      arrival_.emplace(route.is_folded ? folded(route.input, route.shape, natural)
                                       : whole_blocks(route.input, natural),
                       whole_blocks(first.in, natural), natural, ranks->rank, in.element_bytes);
    }
    for (const Stage& stage : route.stages) passes_.push_back(pass_for(stage, transform, options));
    for (const int64_t bytes : work_bytes_)
      work_.emplace_back(device, std::max<int64_t>(bytes, 16));
    if (route.is_folded) make_twiddles(transform);
  }

  void execute(DevicePointer input, DevicePointer output) {
    runtime::check_pointer(device, in, input);
    runtime::check_pointer(device, out, output);
    runtime::check_apart(device, out, output, in, input);
    if (on_one_host_) return on_one_host_->execute(input, output, *ranks);
    if (arrival_) {
      exchange_.expect(placed(arrival_->receives, work_[source_of(0)].pointer()));
      for (const auto& parts : arrival_->sends) exchange_.send(placed(parts, input));
      exchange_.finish();
    }
    for (size_t i = 0; i < passes_.size(); ++i) {
      const Pass& pass = passes_[i];
      const DevicePointer from = i == 0 && !arrival_ ? input : work_[source_of(i)].pointer();
      const DevicePointer to = pass.transfer ? work_[kSent].pointer() : output;
      if (pass.transfer)
        exchange_.expect(placed(pass.transfer->receives, i + 1 == passes_.size()
                                                             ? output
                                                             : work_[source_of(i + 1)].pointer()));
      for (size_t k = 0; k < pass.chunks.size(); ++k) {
        const Chunk& chunk = pass.chunks[k];
        const DevicePointer twiddles =
            twiddles_ && i == 0 ? twiddles_->pointer() + chunk.out : DevicePointer();
        if (chunk.plan)
          chunk.plan->execute(from + chunk.in, to + chunk.out, {}, {.output_multiplier = twiddles});
        if (pass.transfer) exchange_.send(placed(pass.transfer->sends[k], to));
      }
      if (pass.transfer) exchange_.finish();
    }
    synchronize(device);
  }

  int64_t workspace_bytes() const {
    if (on_one_host_) return on_one_host_->held_bytes;
    return std::reduce(work_bytes_.begin(), work_bytes_.end(), held_bytes_);
  }

  std::string describe() const {
    const auto line = [](const std::optional<Transfer>& transfer) {
      return transfer ? fmt::format("exchange: {} messages, {} bytes\n", transfer->messages,
                                    transfer->bytes)
                      : "";
    };
    const std::vector<Stage>& stages = on_one_host_ ? on_one_host_->stages : route.stages;
    std::string text = line(arrival_);
    for (size_t i = 0; i < stages.size(); ++i) {
      text += fmt::format("transform axes [{}] of {}, ", fmt::join(stages[i].axes, ", "),
                          fmt::join(shape_of(stages[i].in[ranks->rank]), " x "));
      text += on_one_host_ ? "through the host's memory\n"
                           : fmt::format("in {} chunks\n{}", passes_[i].chunks.size(),
                                         line(passes_[i].transfer));
    }
    return text;
  }

  const std::shared_ptr<Ranks> ranks;
  const Device device;
  const Route route;
  const runtime::Extent in, out;

 private:
  struct Chunk {
    std::optional<fft::Plan> plan;
    int64_t in, out;  // In bytes.
  };
  struct Pass {
    std::vector<Chunk> chunks;
    std::optional<Transfer> transfer;
  };
  // A pass reads one work array while the next one's input arrives in the other.
  static constexpr size_t kSent = 2;
  static size_t source_of(size_t pass) { return pass % 2; }

  runtime::Extent extent_of(const char* name, Precision precision, bool is_complex,
                            const Boxes& boxes) const {
    return runtime::Extent::dense(name, precision, is_complex, count_of(boxes[ranks->rank]));
  }

  Pass pass_for(const Stage& stage, const Transform& transform, const fft::Options& options) {
    constexpr int64_t kChunkBytes = 4 << 20;
    const size_t number = passes_.size();
    const bool is_last = number + 1 == route.stages.size();
    const int complex = complex_bytes(transform.precision);
    const int in_bytes = stage.is_real ? in.element_bytes : complex;
    const int out_bytes = stage.is_real ? out.element_bytes : complex;
    const bool sends = !is_last || stage.out != route.output;
    const int64_t chunks =
        sends ? std::clamp<int64_t>(
                    checked_product(route.shape) * complex / ranks->size / kChunkBytes, 1, 8)
              : 1;
    Holdings made;
    for (const Box& box : stage.out) made.push_back(chunks_of(stage, box, stage.out_order, chunks));
    const std::vector<Block> taken =
        chunks_of(stage, stage.in[ranks->rank], stage.in_order, chunks);

    Pass pass;
    std::map<Sizes, fft::Plan> plans;
    for (size_t k = 0; k < taken.size(); ++k) {
      const Block& result = made[ranks->rank][k];
      Chunk& chunk =
          pass.chunks.emplace_back(Chunk{{}, taken[k].start * in_bytes, result.start * out_bytes});
      if (count_of(result.box) == 0) continue;
      fft::Transform own = stage.transform_of(transform, taken[k].box, result.box);
      own.input.strides = taken[k].strides;
      own.output.strides = result.strides;
      if (route.is_folded && number == 0) own.output.multiplier = {true, result.strides};
      const auto [found, is_new] = plans.try_emplace(own.shape, own, device, options);
      chunk.plan = found->second;
      held_bytes_ += is_new ? chunk.plan->workspace_bytes() : 0;
    }
    const auto need = [&](size_t array, const Boxes& boxes, int bytes) {
      work_bytes_.at(array) = std::max(work_bytes_.at(array), count_of(boxes[ranks->rank]) * bytes);
    };
    if (number > 0 || arrival_) need(source_of(number), stage.in, in_bytes);
    if (!sends) return pass;
    need(kSent, stage.out, out_bytes);
    pass.transfer.emplace(
        made,
        is_last && route.is_folded
            ? folded(route.output, route.shape, stage.out_order)
            : whole_blocks(is_last ? route.output : route.stages[number + 1].in, stage.out_order),
        stage.out_order, ranks->rank, out_bytes);
    return pass;
  }

  // Between the passes over a folded axis, row k and column j turn by k j / n.
  void make_twiddles(const Transform& transform) {
    const Box& box = route.stages.front().out[ranks->rank];
    const UnitRoots roots(transform.shape[0]);
    const double sign = transform.direction == fft::Direction::forward ? 1 : -1;
    std::vector<double> numbers;
    numbers.reserve(2 * count_of(box));
    for (int64_t k = box.low[0]; k < box.high[0]; ++k) {
      for (int64_t j = box.low[1]; j < box.high[1]; ++j) {
        const std::complex<double> root = roots(k * j);
        numbers.insert(numbers.end(), {root.real(), sign * root.imag()});
      }
    }
    twiddles_ = real_buffer(device, transform.precision, numbers);
    held_bytes_ += twiddles_->bytes();
  }

  std::optional<OnOneHost> on_one_host_;
  runtime::Exchange exchange_;
  std::optional<Transfer> arrival_;
  std::vector<Pass> passes_;
  std::array<int64_t, 3> work_bytes_{};
  int64_t held_bytes_ = 0;
  std::vector<Buffer> work_;
  std::optional<Buffer> twiddles_;
};

Plan::Plan(const Transform& transform, std::shared_ptr<Ranks> ranks, const Device& device,
           const fft::Options& options) {
  require(ranks != nullptr, "a distributed plan needs ranks");
  ranks->together([&] {
    check(transform, *ranks);
    state_ = std::make_shared<State>(transform, ranks, device, options);
  });
}

const Box& Plan::input_box() const { return state_->route.input[state_->ranks->rank]; }

const Box& Plan::output_box() const { return state_->route.output[state_->ranks->rank]; }

void Plan::execute(DevicePointer input, DevicePointer output) const {
  state_->ranks->together([&] { state_->execute(input, output); });
}

void Plan::execute(fft::HostInput input, fft::HostOutput output) const {
  state_->ranks->together([&] {
    runtime::Visit visit(device());
    const DevicePointer from = visit.input(state_->in, input);
    state_->execute(from, visit.output(state_->out, output));
    visit.finish();
  });
}

const Device& Plan::device() const { return state_->device; }

Ranks& Plan::ranks() const { return *state_->ranks; }

int64_t Plan::workspace_bytes() const { return state_->workspace_bytes(); }

std::string Plan::describe() const { return state_->describe(); }

}  // namespace undula::distributed

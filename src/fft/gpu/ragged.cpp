#include "fft/gpu/ragged.hpp"

#include <algorithm>

#include "fft/gpu/cost.hpp"
#include "fft/gpu/kernel.hpp"
#include "fft/gpu/pass.hpp"
#include "fft/gpu/search.hpp"
#include "fft/planner.hpp"

namespace undula::fft::gpu {
namespace {

// A record is a member's number, a count, the bytes of one transform, and that many starts.
constexpr int kHeader = 3;
constexpr int kShortestFetched = 32;  // Bytes.
constexpr int kRecordBytesFetched = 160;
constexpr int64_t kGroupsAhead = 200;

// Many threads with few points each hide the wait for a record, and keep the code short.
Sharing common_shape(const DeviceInfo& device, Precision precision) {
  const int threads = std::min(256, device.threads_per_group);
  const int registers = precision == Precision::float32 ? 48 : 80;
  const int by_memory = static_cast<int>(std::max<int64_t>(1, device.local_bytes_per_unit / 16384));
  return {threads, std::clamp(device.registers_per_unit / (registers * threads), 1, by_memory)};
}

class RaggedPass final : public Pass {
 public:
  RaggedPass(std::unique_ptr<Pass> kernel, Buffer records)
      : kernel_(std::move(kernel)), records_(std::move(records)) {}

  void run(const Arguments& given) const override {
    std::array<DevicePointer, kSlots> operands;
    operands[static_cast<size_t>(Slot::starts)] = records_.pointer();
    kernel_->run({given.in, given.out, {}, given.in, given.out, given.stream, operands.data()});
  }

 private:
  std::unique_ptr<Pass> kernel_;
  Buffer records_;
};

}  // namespace

SolutionPtr shareable_pass(Problem listed, const Target& target) {
  const DeviceInfo& device = target.device().info();
  listed.sharing = common_shape(device, listed.precision);
  // The problem itself, or the convolutions that Rader and Bluestein make of it.
  std::vector<Problem> problems{listed};
  for (const Recipe& recipe : recipes_for(listed, target)) {
    if (recipe.steps.size() == 1 && recipe.steps[0].problem.filter)
      problems.push_back(recipe.steps[0].problem);
  }
  SolutionPtr best;
  for (const Problem& problem : problems) {
    for (Recipe& recipe : on_chip(problem, device)) {
      const SolutionPtr pass = assemble(problem, std::move(recipe), {}, target);
      if (!best || pass->seconds < best->seconds) best = pass;
    }
  }
  return best;
}

std::unique_ptr<Pass> make_ragged_pass(const std::vector<RaggedMember>& members,
                                       const Device& device) {
  std::vector<Schedule> schedules;
  int most_lanes = 1;
  for (const RaggedMember& member : members) {
    schedules.push_back(Schedule::decode(member.pass->recipe.parameters));
    most_lanes = std::max(most_lanes, schedules.back().lanes);
  }
  const int64_t record_size = round_up(kHeader + most_lanes, 4);
  const Precision precision = members.front().pass->problem.precision;

  GeneratedKernel generated;
  codegen::Builder builder("ragged",
                           launch_shape(common_shape(device.info(), precision), device.info()));
  Parameters parameters(builder, precision, generated);
  const Value record = builder.group_index() * record_size;
  const codegen::MemoryRef list = parameters.memory(Role::starts);
  const auto field = [&](Value index) { return builder.load({list, index}, 1, {0, 1 << 20})[0]; };
  const Value which = field(record);
  const Value count = field(record + 1);
  // A group would otherwise wait for memory twice over: for its record, then for its points.
  if (device.info().has_bulk_copies) {
    const Value lane = builder.thread_index();
    builder.branch(lane < most_lanes, [&] {
      const Value later = record + kGroupsAhead * record_size;
      const Value start = builder.load({list, later + kHeader + lane}, 1)[0];
      const Value bytes = field(later + 2);
      const Value is_long = builder.integer(kShortestFetched) < bytes;
      builder.prefetch({parameters.memory(Role::in), start, both(lane < field(later + 1), is_long)},
                       bytes);
      builder.prefetch({list, later + kGroupsAhead * record_size, equal(lane, 0)},
                       builder.integer(kRecordBytesFetched));
    });
  }
  std::vector<int64_t> records;
  // The longest go first, so that the launch does not end on them.
  for (size_t i = members.size(); i-- > 0;) {
    builder.branch(equal(which, i), [&] {
      emit_tile(members[i].pass->problem, schedules[i], device.info(), parameters,
                {.count = count, .starts = record + kHeader});
    });
    const auto& starts = members[i].starts;
    for (int64_t first = 0; first < std::ssize(starts); first += schedules[i].lanes) {
      const int64_t taken = std::min<int64_t>(schedules[i].lanes, std::ssize(starts) - first);
      records.insert(records.end(), {static_cast<int64_t>(i), taken,
                                     members[i].length * complex_bytes(precision)});
      records.insert(records.end(), starts.begin() + first, starts.begin() + first + taken);
      records.resize(++generated.groups * record_size);
    }
  }
  // The last groups look ahead at empty records.
  records.resize(records.size() + 2 * kGroupsAhead * record_size + kRecordBytesFetched);
  generated.kernel = builder.finish();
  return std::make_unique<RaggedPass>(make_pass(generated, precision, device),
                                      Buffer(device, std::as_bytes(std::span(records))));
}

}  // namespace undula::fft::gpu

// The public ragged plan. Transforms are sorted by length, and each length becomes a batch whose
// members are found through a list. On a GPU, the lengths that fit one group share kernels.
#include <fmt/format.h>

#include <map>
#include <undula/fft.hpp>

#include "core/error.hpp"
#include "core/jobs.hpp"
#include "fft/gpu/ragged.hpp"
#include "fft/host_arrays.hpp"
#include "fft/planner.hpp"

namespace undula::fft {
namespace {

constexpr size_t kMostLengthsInAKernel = 40;  // Compiling takes a fifth of a second for each.
constexpr int64_t kTypicalPoints = 1 << 22;
constexpr int64_t kListPadding = 1024;  // A tile may read this far past the last transform.

// Where the transforms of each length start, in real numbers.
std::map<int64_t, std::vector<int64_t>> sorted_by_length(const std::vector<int64_t>& offsets) {
  require(!offsets.empty(), "there are no offsets; n transforms need n + 1");
  require(offsets[0] >= 0, "offset 0 is negative");
  std::map<int64_t, std::vector<int64_t>> starts;
  for (size_t i = 1; i < offsets.size(); ++i) {
    require(offsets[i] >= offsets[i - 1], "offsets are out of order: offset {} is {}, after {}", i,
            offsets[i], offsets[i - 1]);
    if (offsets[i] > offsets[i - 1])
      starts[offsets[i] - offsets[i - 1]].push_back(checked_multiply(offsets[i - 1], 2));
  }
  return starts;
}

Problem listed_problem(const RaggedTransform& ragged, int64_t length, int64_t count,
                       const DeviceInfo& device, int threads) {
  Problem problem = problem_for(
      {{length}, {}, ragged.precision, ragged.direction, ragged.norm, true}, device, threads);
  problem.dimensions.insert(problem.dimensions.begin(), {count});
  problem.for_each_index([](Index& index, Domain) { index.steps.insert(0, 0); });
  problem.in.start = problem.out.start = Index::along(0, problem.rank());
  return problem;
}

}  // namespace

class RaggedPlan::State {
 public:
  State(const RaggedTransform& ragged, const Device& device, int threads) : device_(device) {
    const DeviceInfo& info = device.info();
    const auto target = make_target(device);
    std::vector<std::vector<gpu::RaggedMember>> shared;
    std::vector<std::pair<SolutionPtr, std::vector<int64_t>>> alone;
    int64_t workspace = 0;
    for (auto& [length, starts] : sorted_by_length(ragged.offsets)) {
      const auto problem = [&, n = length](int64_t count) {
        return listed_problem(ragged, n, count, info, threads);
      };
      const SolutionPtr pass =
          info.backend == Backend::cpu
              ? nullptr
              : gpu::shareable_pass(problem(round_up(ceil_div(kTypicalPoints, length), 1024)),
                                    *target);
      if (pass) {
        if (shared.empty() || shared.back().size() == kMostLengthsInAKernel) shared.emplace_back();
        description_ += fmt::format("kernel {}: {} x [{}]; {}\n", shared.size(), starts.size(),
                                    length, target->describe(*pass));
        shared.back().push_back({length, pass, std::move(starts)});
        continue;
      }
      const SolutionPtr solution =
          Planner(*target).solve(normalized(problem(std::ssize(starts)))).front();
      description_ += fft::describe(*solution, *target);
      workspace = std::max(workspace, solution->workspace_bytes);
      if (info.backend != Backend::cpu) starts.resize(starts.size() + kListPadding);
      alone.emplace_back(solution, std::move(starts));
    }
    kernels_.resize(shared.size());
    programs_.resize(alone.size());
    run_jobs(shared.size() + alone.size(), [&](size_t i) {
      if (i >= alone.size()) {
        kernels_[i - alone.size()] = gpu::make_ragged_pass(shared[i - alone.size()], device);
      } else {
        programs_[i].emplace(Program(alone[i].first, *target),
                             Buffer(device, std::as_bytes(std::span(alone[i].second))));
      }
    });
    workspace_.emplace(device, workspace);

    const int unit = real_bytes(ragged.precision);
    const int64_t bytes = checked_multiply(ragged.offsets.back(), 2 * unit);
    whole_.arrays[kInput] = {"input", 0, bytes, unit};
    whole_.arrays[kOutput] = {"output", 0, bytes, unit};
    skips_start_ = ragged.offsets.front() > 0;
  }

  void execute(DevicePointer in, DevicePointer out, void* stream) const {
    if (whole_.arrays[kInput].bytes() == 0) return;
    const Backend backend = device_.info().backend;
    const bool is_aligned =
        check_arrays(statement(in, out), {DevicePointer(), {}, {}, in, out}, backend);
    require(is_aligned || backend == Backend::cpu,
            "an array's address is not a multiple of its elements' size");
    for (const auto& kernel : kernels_)
      kernel->run({.in = in, .out = out, .workspace = {}, .stream = stream});
    workspace_->use(stream, [&](DevicePointer workspace) {
      std::array<DevicePointer, kSlots> operands;
      for (const auto& entry : programs_) {
        operands[static_cast<size_t>(Slot::starts)] = entry->second.pointer();
        entry->first.run({.in = in,
                          .out = out,
                          .workspace = workspace,
                          .stream = stream,
                          .operands = operands.data()});
      }
    });
  }

  void execute(HostInput in, HostInput out) const {
    if (whole_.arrays[kInput].bytes() == 0) return;
    Statement whole = statement(DevicePointer(in.bytes.data()), DevicePointer(out.bytes.data()));
    const HostArrays arrays = checked_host_arrays(whole, {HostInput(), {}, {}, in, out});
    whole.arrays[kOutput].has_gaps = skips_start_;
    run_whole(whole, device_, arrays, [&](const Pointers& pointers) {
      execute(pointers[kInput], pointers[kOutput], nullptr);
    });
  }

  const Device& device() const { return device_; }
  const std::string& description() const { return description_; }

 private:
  Statement statement(DevicePointer in, DevicePointer out) const {
    Statement whole = whole_;
    whole.problem.in_place = in.memory == out.memory && in.offset == out.offset;
    return whole;
  }

  Device device_;
  Statement whole_;
  bool skips_start_;
  std::string description_;
  std::vector<std::unique_ptr<Pass>> kernels_;
  std::vector<std::optional<std::pair<Program, Buffer>>> programs_;  // Each with its list.
  mutable std::optional<runtime::Workspace> workspace_;
};

RaggedPlan::RaggedPlan(const RaggedTransform& transform, const Device& device, int threads)
    : state_(std::make_shared<State>(transform, device, threads)) {}

void RaggedPlan::execute(DevicePointer input, DevicePointer output, const Stream& stream) const {
  state_->execute(input, output, stream.native());
}

void RaggedPlan::execute(HostInput input, HostOutput output) const {
  state_->execute(input, output.as_input());
}

const Device& RaggedPlan::device() const { return state_->device(); }

std::string RaggedPlan::describe() const { return state_->description(); }

}  // namespace undula::fft

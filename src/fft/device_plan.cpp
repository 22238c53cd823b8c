#include "fft/device_plan.hpp"

#include <chrono>
#include <cmath>

#include "core/error.hpp"
#include "fft/measure.hpp"
#include "fft/planner.hpp"
#include "fft/saved_plans.hpp"

namespace undula::fft {
namespace {

// No model foresees where a compiler runs out of registers. So the search hears what became of the
// kernels that it chose, and chooses again until there is no news.
Program estimate(const Problem& problem, const Target& target) {
  constexpr int kMostRounds = 5;
  constexpr double kTolerated = 1.04;
  Planner planner(target);
  std::vector<Program> tried;  // They keep their kernels in use.
  std::chrono::steady_clock::duration searching{};
  for (bool has_news = true; has_news && std::ssize(tried) < kMostRounds;) {
    const auto start = std::chrono::steady_clock::now();
    const SolutionPtr best = planner.solve(problem).front();
    searching += std::chrono::steady_clock::now() - start;
    has_news = false;
    for (const auto& [solution, pass] : tried.emplace_back(best, target).passes()) {
      if (pass->handicap() > kTolerated && planner.handicap(*solution, pass->handicap()))
        has_news = true;
    }
  }
  const bool took_long = tried.size() > 1 || searching > std::chrono::milliseconds(1);
  if (took_long && target.device().info().backend != Backend::cpu) {
    save_solution(tried.back().solution(), target, Effort::estimate);
  }
  return std::move(tried.back());
}

// A GPU's kernels take the number of transforms as an argument, but near ties would give each
// number other kernels. So one number stands for all that fill the device, and a power of two for
// others.
Problem with_typical_count(Problem problem, const DeviceInfo& device) {
  constexpr int64_t kTypicalBytes = 512 << 20;
  constexpr int64_t kFewest = 16;
  if (device.backend == Backend::cpu || problem.rank() == 0 || problem.hooks_depend_on(0))
    return problem;
  Dimension& slowest = problem.dimensions.front();
  if (slowest.transformed || slowest.size < kFewest) return problem;
  const int64_t each = problem.bytes() / slowest.size;
  slowest.size = 4 * problem.bytes() >= kTypicalBytes
                     ? std::max(kFewest, kTypicalBytes / each)
                     : int64_t{1} << std::lround(std::log2(slowest.size));
  return problem;
}

Program estimate_by_type(const Problem& problem, const Target& target) {
  const Problem typical = with_typical_count(problem, target.device().info());
  if (typical == problem) return estimate(problem, target);
  std::optional<Program> model;  // It keeps its kernels in use.
  const SolutionPtr saved = load_solution(typical, target, Effort::estimate);
  const SolutionPtr solution = transplanted(
      saved ? *saved : model.emplace(estimate(typical, target)).solution(), problem, target);
  if (solution && solution->workspace_bytes <= promised_workspace(problem))
    return {solution, target};
  return estimate(problem, target);
}

Program choose(const Problem& problem, const Target& target, const Options& options) {
  const Effort effort = options.effort;
  const DeviceInfo& device = target.device().info();
  if (problem.bytes() > device.memory_bytes && device.backend != Backend::cpu) {
    fail(ErrorKind::out_of_memory, "an array of {} MiB does not fit {}, which has {} MiB",
         problem.bytes() >> 20, device.id, device.memory_bytes >> 20);
  }
  if (SolutionPtr chosen =
          options.choices.empty() ? nullptr : as_chosen(options.choices, problem, target))
    return {chosen, target};
  if (SolutionPtr saved = load_solution(problem, target, effort)) return {saved, target};
  if (effort == Effort::estimate) return estimate_by_type(problem, target);
  const Breadth breadth = effort == Effort::measure ? Breadth{1.6, 4, 12} : Breadth{3, 12, 48};
  SolutionPtr winner = measure(problem, target, breadth).front().solution;
  save_solution(*winner, target, effort);
  return {winner, target};
}

// The same solution, in which no array is taken to be aligned.
SolutionPtr unaligned(const Solution& solution) {
  auto copy = std::make_shared<Solution>(solution);
  copy->problem.for_each_port([](Port& port) { port.is_aligned = false; });
  for (SolutionPtr& child : copy->children) child = unaligned(*child);
  return copy;
}

}  // namespace

bool check_arrays(const Statement& statement, const Pointers& arrays, Backend backend) {
  // An OpenCL buffer is a name, not an address.
  const bool has_addresses = backend != Backend::opencl;
  const auto address = [&](size_t i) {
    return (has_addresses ? reinterpret_cast<std::intptr_t>(arrays[i].memory) : 0) +
           arrays[i].offset;
  };
  bool is_aligned = true;
  for (size_t i = 0; i < kArrays; ++i) {
    const Footprint& array = statement.arrays[i];
    if (array.name == nullptr) {
      require(arrays[i].memory == nullptr,
              "a multiplier or spectrum was given that the plan was not made for");
      continue;
    }
    require(arrays[i].memory != nullptr, "the {} is a null pointer", array.name);
    require((address(i) & (array.unit - 1)) == 0, "the {}'s address is not a multiple of {} bytes",
            array.name, array.unit);
    is_aligned = is_aligned && (address(i) & array.unit) == 0;
    if (i == kOutput) continue;
    const Footprint& out = statement.arrays[kOutput];
    const bool comparable = has_addresses || arrays[i].memory == arrays[kOutput].memory;
    const int64_t distance = address(kOutput) - address(i);
    if (i == kInput && statement.problem.in_place) {
      require(comparable && distance == 0, "a plan that is in place needs its input as its output");
      continue;
    }
    // Arrays with gaps may lie in each other's, as the fields of a structure do.
    const bool meet = distance + out.low < array.high && array.low < distance + out.high;
    require(!comparable || !(array.has_gaps || out.has_gaps ? distance == 0 : meet),
            "the {} and the output overlap{}", array.name,
            i == kInput ? "; plan with in_place to use one array" : "");
  }
  return is_aligned;
}

DevicePlan::DevicePlan(Statement statement, const Device& device, const Options& options) try
    : statement_(std::move(statement)),
      target_(make_target(device)),
      program_(choose(statement_.problem, *target_, options)),
      owns_workspace_(!options.callers_workspace),
      workspace_(device, owns_workspace_ ? solution().workspace_bytes : 0) {
} catch (const std::bad_alloc&) {
  fail(ErrorKind::out_of_memory, "out of memory on the host while making the plan's tables");
}

const Program& DevicePlan::unaligned_program() const {
  std::call_once(unaligned_once_, [&] { unaligned_.emplace(unaligned(solution()), *target_); });
  return *unaligned_;
}

void DevicePlan::execute(const Pointers& arrays, void* stream, DevicePointer workspace) const {
  const Backend backend = target_->device().info().backend;
  const bool is_aligned = check_arrays(statement_, arrays, backend);
  const Program& program = is_aligned || backend == Backend::cpu ? program_ : unaligned_program();
  const auto run = [&](DevicePointer memory) {
    program.run({.in = arrays[kInput],
                 .out = arrays[kOutput],
                 .workspace = memory,
                 .stream = stream,
                 .operands = arrays.data()});
  };
  if (workspace.memory == nullptr) {
    require(owns_workspace_ || solution().workspace_bytes == 0,
            "this plan needs a workspace from its caller");
    return workspace_.use(stream, run);
  }
  const auto address =
      backend == Backend::opencl ? 0 : reinterpret_cast<std::intptr_t>(workspace.memory);
  require((address + workspace.offset) % (backend == Backend::cpu ? 64 : kWorkspaceAlignment) == 0,
          "the workspace's address is not a multiple of {} bytes", kWorkspaceAlignment);
  run(workspace);
}

}  // namespace undula::fft

// The public plan: it chooses a solution, and checks the arrays that it is given.
#include <undula/fft.hpp>

#include "core/error.hpp"
#include "fft/measure.hpp"
#include "fft/planner.hpp"
#include "fft/program.hpp"
#include "fft/saved_plans.hpp"
#include "fft/transform.hpp"
#include "runtime/workspace.hpp"

namespace undula::fft {
namespace {

SolutionPtr choose(const Problem& problem, const Target& target, Effort effort) {
  if (SolutionPtr saved = load_solution(problem, target, effort)) return saved;
  if (effort == Effort::estimate) return Planner(target).solve(problem).front();
  const Breadth breadth = effort == Effort::measure ? Breadth{1.6, 4, 12} : Breadth{3, 12, 48};
  SolutionPtr winner = measure(problem, target, breadth).front().solution;
  save_solution(*winner, target, effort);
  return winner;
}

// In bytes, from the element whose indices are all zero.
Extent bytes_reached(const Problem& problem, const Port& port) {
  const Extent reach = extent(problem, port);
  return {reach.low * real_bytes(problem.precision), reach.high * real_bytes(problem.precision)};
}

}  // namespace

class Plan::State {
 public:
  State(const Problem& problem, const Device& device, Effort effort)
      : target(make_target(device)),
        program(choose(problem, *target, effort), *target),
        backend_(device.info().backend),
        in_(bytes_reached(problem, problem.in)),
        out_(bytes_reached(problem, problem.out)),
        is_dense_(in_.high - in_.low == problem.bytes() && out_.high - out_.low == problem.bytes()),
        workspace_(device, program.solution().workspace_bytes) {}

  void execute(DevicePointer in, DevicePointer out, void* stream) const {
    check_arrays(in, out, backend_);
    workspace_.use(stream, [&](DevicePointer workspace) {
      program.run({.in = in, .out = out, .workspace = workspace, .stream = stream});
    });
  }

  void execute(std::span<const std::byte> in, std::span<std::byte> out, Precision precision) const {
    const Problem& problem = program.solution().problem;
    require(precision == problem.precision,
            "the plan is for complex{} but the arrays are complex{}",
            8 * complex_bytes(problem.precision), 8 * complex_bytes(precision));
    const auto needed = [&](auto array, const Extent& reach, std::string_view name) {
      require(std::ssize(array) >= reach.high - reach.low,
              "the {} has {} elements but the plan needs {}", name,
              array.size() / complex_bytes(precision),
              (reach.high - reach.low) / complex_bytes(precision));
      return array.first(reach.high - reach.low);
    };
    in = needed(in, in_, "input");
    out = needed(out, out_, "output");
    const DevicePointer host_in(in.data(), -in_.low);
    const DevicePointer host_out(out.data(), -out_.low);
    if (backend_ == Backend::cpu) return execute(host_in, host_out, nullptr);

    check_arrays(host_in, host_out, Backend::cpu);
    const Buffer from(target->device(), in);
    // What lies in the gaps of an output must come back as it was.
    const Buffer to = problem.in_place ? from
                      : is_dense_      ? Buffer(target->device(), std::ssize(out))
                                       : Buffer(target->device(), out);
    execute(from.pointer() + -in_.low, to.pointer() + -out_.low, nullptr);
    to.download(out);
  }

  const std::shared_ptr<const Target> target;
  const Program program;

 private:
  void check_arrays(DevicePointer in, DevicePointer out, Backend backend) const {
    const Problem& problem = program.solution().problem;
    require(in.memory != nullptr && out.memory != nullptr, "an array is a null pointer");
    // An OpenCL buffer is a name, not an address.
    const bool has_addresses = backend != Backend::opencl;
    const auto address = [&](DevicePointer pointer) {
      return (has_addresses ? reinterpret_cast<std::intptr_t>(pointer.memory) : 0) + pointer.offset;
    };
    const int alignment = (backend == Backend::cpu ? 1 : 2) * real_bytes(problem.precision);
    require(((address(in) | address(out)) & (alignment - 1)) == 0,
            "an array's address is not a multiple of {} bytes", alignment);
    const bool comparable = has_addresses || in.memory == out.memory;
    const int64_t distance = address(out) - address(in);
    if (problem.in_place) {
      require(comparable && distance == 0, "a plan that is in place needs its input as its output");
      return;
    }
    // Arrays with gaps may lie in each other's, as the fields of a structure do.
    const bool meet = distance + out_.low < in_.high && in_.low < distance + out_.high;
    require(!comparable || !(is_dense_ ? meet : distance == 0),
            "the input and the output overlap; plan with in_place to use one array");
  }

  Backend backend_;
  Extent in_, out_;
  bool is_dense_;
  mutable runtime::Workspace workspace_;
};

Plan::Plan(const Transform& transform, const Device& device, const Options& options) try
    : state_(std::make_shared<State>(problem_for(transform, device.info(), options.threads), device,
                                     options.effort)) {
} catch (const std::bad_alloc&) {
  fail(ErrorKind::out_of_memory, "out of memory on the host while making the plan's tables");
}

void Plan::execute(DevicePointer input, DevicePointer output, const Stream& stream) const {
  state_->execute(input, output, stream.native());
}

void Plan::execute(std::span<const std::complex<float>> input,
                   std::span<std::complex<float>> output) const {
  state_->execute(std::as_bytes(input), std::as_writable_bytes(output), Precision::float32);
}

void Plan::execute(std::span<const std::complex<double>> input,
                   std::span<std::complex<double>> output) const {
  state_->execute(std::as_bytes(input), std::as_writable_bytes(output), Precision::float64);
}

const Device& Plan::device() const { return state_->target->device(); }

int64_t Plan::workspace_bytes() const { return state_->program.solution().workspace_bytes; }

std::string Plan::describe() const {
  return fft::describe(state_->program.solution(), *state_->target);
}

std::string Plan::source() const {
  std::string text;
  for (const Solution* leaf : leaves_of(state_->program.solution())) {
    text += fmt::format("// {}\n{}\n", fft::describe(leaf->problem), state_->target->source(*leaf));
  }
  return text;
}

}  // namespace undula::fft

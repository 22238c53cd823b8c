// The public plan: a plan for device arrays, and a pipeline for large batches on the host.
#include <undula/fft.hpp>

#include "core/error.hpp"
#include "fft/host_arrays.hpp"
#include "fft/planner.hpp"
#include "fft/saved_plans.hpp"

namespace undula::fft {

class Plan::State {
 public:
  State(const Transform& transform, const Device& device, const Options& options)
      : device(device),
        transform_(transform),
        options_(options),
        statement_(state(transform, device.info(), options.threads)),
        has_pipeline_(Pipeline::suits(transform, statement_, device.info())) {
    try {
      whole_.emplace(statement_, device, options);
    } catch (const Error& error) {
      // What does not fit the device may still pass through it.
      if (error.kind() != ErrorKind::out_of_memory || !has_pipeline_) throw;
      shortage_ = error.what();
    }
  }

  const DevicePlan& whole() const {
    if (!whole_) throw Error(ErrorKind::out_of_memory, shortage_);
    return *whole_;
  }

  void execute(const std::array<HostInput, kArrays>& given) const {
    const HostArrays arrays = checked_host_arrays(statement_, given);
    if (has_pipeline_) {
      std::call_once(pipeline_once_,
                     [&] { pipeline_.emplace(transform_, statement_, device, options_); });
      return pipeline_->run(arrays);
    }
    run_whole(statement_, device, arrays, [this](const Pointers& pointers) {
      if (!options_.callers_workspace) return whole().execute(pointers, nullptr);
      const Buffer workspace(device, whole().solution().workspace_bytes);
      whole().execute(pointers, nullptr, workspace.pointer());
      synchronize(device);
    });
  }

  const Device device;

 private:
  Transform transform_;
  Options options_;
  Statement statement_;
  bool has_pipeline_;
  std::optional<DevicePlan> whole_;
  std::string shortage_;
  mutable std::once_flag pipeline_once_;
  mutable std::optional<Pipeline> pipeline_;
};

Plan::Plan(const Transform& transform, const Device& device, const Options& options)
    : state_(std::make_shared<State>(transform, device, options)) {}

void Plan::execute(DevicePointer input, DevicePointer output, const Stream& stream,
                   const Extras& extras) const {
  state_->whole().execute(
      {extras.input_multiplier, extras.output_multiplier, extras.spectrum, input, output},
      stream.native(), extras.workspace);
}

void Plan::execute(HostInput input, HostOutput output, const HostExtras& extras) const {
  state_->execute({extras.input_multiplier, extras.output_multiplier, extras.spectrum, input,
                   output.as_input()});
}

const Device& Plan::device() const { return state_->device; }

int64_t Plan::workspace_bytes() const { return state_->whole().solution().workspace_bytes; }

std::string Plan::describe() const {
  return fft::describe(state_->whole().solution(), state_->whole().target());
}

std::string Plan::choices() const { return choices_of(state_->whole().solution()); }

std::string Plan::source() const {
  const DevicePlan& plan = state_->whole();
  std::string text;
  for (const Solution* leaf : passes_of(plan.solution())) {
    text += fmt::format("// {}\n{}\n", fft::describe(leaf->problem), plan.target().source(*leaf));
  }
  return text;
}

}  // namespace undula::fft

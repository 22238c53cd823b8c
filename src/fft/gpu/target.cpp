#include "fft/gpu/target.hpp"

#include "fft/gpu/cost.hpp"
#include "fft/gpu/kernel.hpp"
#include "fft/gpu/search.hpp"
#include "runtime/driver.hpp"

namespace undula::fft::gpu {
namespace {

class KernelPass final : public Pass {
 public:
  KernelPass(const GeneratedKernel& generated, const Device& device)
      : function_(device.driver().compile(generated.kernel)), groups_(generated.groups) {
    for (const Binding& binding : generated.bindings) {
      roles_.push_back(binding.role);
      if (binding.contents) tables_.emplace_back(device, binding.contents());
      arguments_.push_back(binding.contents       ? tables_.back().pointer()
                           : binding.same_as >= 0 ? arguments_[binding.same_as]
                                                  : DevicePointer());
    }
    arguments_.insert(arguments_.end(), generated.scalars.begin(), generated.scalars.end());
  }

  void run(const Arguments& given) const override {
    const std::array arrays{given.in, given.out, given.bypass_in, given.bypass_out};
    std::array<runtime::Argument, runtime::kMaxArguments> arguments;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const bool is_array = i < roles_.size() && roles_[i] != Binding::Role::constants;
      arguments.at(i) = is_array ? arrays[static_cast<size_t>(roles_[i])] : arguments_[i];
    }
    function_->launch(groups_, std::span(arguments).first(arguments_.size()), given.stream);
  }

 private:
  std::shared_ptr<const runtime::Function> function_;
  int64_t groups_;
  std::vector<Buffer> tables_;
  std::vector<Binding::Role> roles_;
  std::vector<runtime::Argument> arguments_;
};

class GpuTarget final : public Target {
 public:
  explicit GpuTarget(const Device& device)
      : Target(
            device,
            {.largest_radix = kLargestPrimeRadix,
             .comfortable_bytes = std::min<int64_t>(8192, device.info().local_bytes_per_group / 8),
             .line_bytes = 128,
             .has_passes_of_any_rank = true},
            tune::fitted(default_model(), device.info())) {}

  std::vector<Recipe> leaves(const Problem& problem) const override {
    return on_chip(problem, device().info());
  }

  Demand streaming(const Problem& /*problem*/, const Step& /*chunks*/) const override { return {}; }

  double least_seconds(const Problem& problem) const override {
    return gpu::least_seconds(problem, device().info(), model().weights);
  }

  double price(const Demand& demand, std::span<const double> weights) const override {
    return gpu::price(demand, weights);
  }

  std::unique_ptr<Pass> prepare(const Solution& leaf) const override {
    return std::make_unique<KernelPass>(generated(leaf), device());
  }

  std::string describe(const Solution& leaf) const override {
    return Schedule::decode(leaf.recipe.parameters).describe();
  }

  std::string source(const Solution& leaf) const override {
    return device().driver().source(generated(leaf).kernel);
  }

 private:
  GeneratedKernel generated(const Solution& leaf) const {
    return generate(leaf.problem, Schedule::decode(leaf.recipe.parameters), device().info());
  }
};

}  // namespace

std::shared_ptr<const Target> make_target(const Device& device) {
  return std::make_shared<GpuTarget>(device);
}

}  // namespace undula::fft::gpu

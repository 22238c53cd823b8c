#include "fft/gpu/target.hpp"

#include "fft/gpu/cost.hpp"
#include "fft/gpu/kernel.hpp"
#include "fft/gpu/pass.hpp"
#include "fft/gpu/pipeline.hpp"
#include "fft/gpu/search.hpp"
#include "runtime/driver.hpp"

namespace undula::fft::gpu {
namespace {

class GpuTarget final : public Target {
 public:
  explicit GpuTarget(const Device& device)
      : Target(
            device,
            {.largest_radix = kLargestPrimeRadix,
             .comfortable_bytes = std::min<int64_t>(8192, device.info().local_bytes_per_group / 8),
             .line_bytes = 128,
             .has_passes_of_any_rank = true,
             .pipelines = pipeline_launches(device.info())},
            tune::fitted(default_model(), device.info())) {}

  std::vector<Recipe> leaves(const Problem& problem,
                             std::span<const int64_t> wanted) const override {
    return on_chip(problem, device().info(), wanted);
  }

  Demand streaming(const Problem& /*problem*/, const Step& /*chunks*/) const override { return {}; }

  bool lay_pipeline(Recipe& recipe, const Solution& passes) const override {
    return gpu::lay_pipeline(recipe, passes, device().info());
  }

  double least_seconds(const Problem& problem) const override {
    return gpu::least_seconds(problem, device().info(), model().weights);
  }

  double price(const Demand& demand, std::span<const double> weights) const override {
    return gpu::price(demand, weights);
  }

  std::unique_ptr<Pass> prepare(const Solution& pass) const override {
    return make_pass(generated(pass), pass.problem.precision, device());
  }

  std::string describe(const Solution& pass) const override {
    if (pass.recipe.is_pipeline) return describe_pipeline(pass, device().info());
    return Schedule::decode(pass.recipe.parameters).describe();
  }

  std::string source(const Solution& pass) const override {
    return device().driver().source(generated(pass).kernel);
  }

 private:
  GeneratedKernel generated(const Solution& pass) const {
    if (pass.recipe.is_pipeline) return generate_pipeline(pass, device().info());
    return generate(pass.problem, Schedule::decode(pass.recipe.parameters), device().info());
  }
};

}  // namespace

std::shared_ptr<const Target> make_target(const Device& device) {
  return std::make_shared<GpuTarget>(device);
}

}  // namespace undula::fft::gpu

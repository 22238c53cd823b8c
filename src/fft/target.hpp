#pragma once

#include <memory>
#include <string>
#include <undula/device.hpp>

#include "fft/recipe.hpp"
#include "tune/model.hpp"

namespace undula::fft {

struct Arguments {
  DevicePointer in, out;
  DevicePointer workspace;
  DevicePointer bypass_in{}, bypass_out{};  // The arrays of the problem that a Bypass came from.
  void* stream = nullptr;
  const DevicePointer* operands = nullptr;  // One for each Slot.
  int team = 1;                             // The CPU threads of the whole plan.
};

// A leaf of a solution, or a pipeline, ready to run.
class Pass {
 public:
  virtual ~Pass() = default;
  virtual void run(const Arguments& arguments) const = 0;
  // How much slower than the cost model thinks it has turned out, going by its compiled code.
  virtual double handicap() const { return 1; }
};

// What the solvers need to know of a kind of hardware.
struct Traits {
  int largest_radix = 13;
  int largest_cheap_radix = 13;   // Up to this, a convolution is not worth trying in its place.
  int64_t comfortable_bytes = 0;  // Of one transform that a single pass does well at any stride.
  int64_t line_bytes = 64;        // Rows of scratch start at multiples of this.
  // Whether scratch is worth having even where the output could serve, with real and imaginary
  // parts apart.
  bool likes_planar_scratch = false;
  bool has_passes_of_any_rank = false;
  int64_t cache_bytes = 0;           // Of a core, if it is worth keeping work inside it.
  std::vector<Sharing> pipelines{};  // The launches that are worth trying for one.
  // Whether one butterfly of this length can leave out the work that real numbers do not need.
  bool (*has_real_butterfly)(int64_t) = [](int64_t) { return false; };
};

// The hardware as the planner sees it: which single passes it offers, and what work costs.
class Target {
 public:
  Target(Device device, Traits traits, tune::Model model)
      : device_(std::move(device)), traits_(std::move(traits)), model_(std::move(model)) {}
  virtual ~Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  const Device& device() const { return device_; }
  const Traits& traits() const { return traits_; }
  const tune::Model& model() const { return model_; }

  // Given some parameters, it may leave out the passes that have others.
  virtual std::vector<Recipe> leaves(const Problem& problem,
                                     std::span<const int64_t> wanted) const = 0;
  // What going through a problem in chunks costs beyond the chunks, which seem to be in cache.
  virtual Demand streaming(const Problem& problem, const Step& chunks) const = 0;
  // Fills in the scratch and the demand of a pipeline, which depend on its passes. False if they
  // cannot make one.
  virtual bool lay_pipeline(Recipe& /*recipe*/, const Solution& /*passes*/) const { return false; }
  // No solution takes less. The closer this is, the less the planner searches.
  virtual double least_seconds(const Problem& problem) const = 0;
  virtual double price(const Demand& demand, std::span<const double> weights) const = 0;
  double price(const Demand& demand) const { return price(demand, model_.weights); }

  virtual std::unique_ptr<Pass> prepare(const Solution& pass) const = 0;
  virtual std::string describe(const Solution& leaf) const = 0;
  virtual std::string source(const Solution& pass) const = 0;

 private:
  Device device_;
  Traits traits_;
  tune::Model model_;
};

// With the device's fitted model, if it has one.
std::shared_ptr<const Target> make_target(const Device& device);

}  // namespace undula::fft

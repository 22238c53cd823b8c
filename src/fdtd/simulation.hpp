#pragma once

#include "fdtd/energy.hpp"
#include "fdtd/feeder.hpp"
#include "fdtd/ghosts.hpp"
#include "fdtd/halos.hpp"
#include "fdtd/recorder.hpp"

namespace undula::fdtd {

using StepperMaker = std::function<std::unique_ptr<Stepper>(const Resident&, const Demands&)>;

// The best for the device.
std::unique_ptr<Stepper> make_stepper(const Resident& resident, const Demands& demands);

// The least memory for a batch, and what a second copy of its state adds.
std::array<int64_t, 2> device_bytes(const Batch& batch, const Requests& requests);

// A batch on a device. How its steps are cut into stretches and passes changes no result.
class Simulation {
 public:
  Simulation(const Batch& batch, const Requests& requests, const Kernels& kernels,
             const Options& options, const StepperMaker& make);

  int64_t step() const { return step_; }
  const Energy& energy() const { return energy_; }
  std::string schedule() const { return stepper_->describe(); }
  bool has_decayed() const { return model_.decay > 0 && energy_.decay() >= model_.decay; }
  bool is_done() const { return step_ >= model_.steps || (has_decayed() && step_ >= least_steps_); }

  // Makes one stretch of up to about `most` steps.
  void advance(int64_t most, Sink& sink);
  void finish(Sink& sink, std::vector<PortSpectra>& ports);
  void keep(Archive& archive);

 private:
  Simulation(const Batch& batch, const Requests& requests, const Kernels& kernels,
             const Demands& demands, const StepperMaker& make);
  void await_halos();

  const Batch& batch_;
  const Model& model_;
  int64_t least_steps_;
  Resident resident_;
  Feeder feeder_;
  Ghosts ghosts_;
  Halos halos_;
  Energy energy_;
  Recorder recorder_;
  std::unique_ptr<Stepper> stepper_;
  int64_t step_ = 0;
  bool awaits_halos_ = false;
};

// `run`, with other steppers.
Report run_with(const StepperMaker& make, const Scene& scene, Sink& sink, const Device& device,
                const Options& options);

}  // namespace undula::fdtd

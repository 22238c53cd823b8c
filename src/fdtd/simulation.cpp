#include "fdtd/simulation.hpp"

#include <numeric>

#include "core/units.hpp"
#include "fdtd/cpu/stepper.hpp"
#include "fdtd/gpu/stepper.hpp"

namespace undula::fdtd {

std::unique_ptr<Stepper> make_stepper(const Resident& resident, const Demands& demands) {
  const DeviceInfo& device = resident.device.info();
  if (device.backend == Backend::cpu)
    return cpu::make_stepper(resident, cpu::best_schedule(resident, demands), demands.threads);
  return gpu::make_stepper(resident, demands, gpu::schedules(device));
}

std::array<int64_t, 2> device_bytes(const Batch& batch, const Requests& requests) {
  const Lattice& lattice = batch.lattice;
  const int bytes = real_bytes(lattice.precision);
  const int64_t state =
      (lattice.plane_size() * lattice.size[2] + lattice.memory_size) * lattice.copies * bytes;
  const int64_t tables = std::ssize(lattice.table) + 6 * lattice.rows +
                         2 * std::ssize(lattice.lines) + requests.numbers_per_copy * lattice.copies;
  return {state + tables * bytes + std::ssize(lattice.packed_rows()) + Feeder::bytes(lattice) +
              24 * std::ssize(batch.drive_entries),
          state};
}

namespace {

Demands demands_of(const Batch& batch, const Requests& requests, const Device& device,
                   const Options& options) {
  const Model& model = batch.model;
  const auto [least, state] = device_bytes(batch, requests);
  Blame(model.scene.mesh.origin, "the scene")
      .require(least <= options.memory_bytes,
               "needs {} with its absorbers, poles and monitors, and {} has {}",
               with_unit(static_cast<double>(least), "B"), device.info().id,
               with_unit(static_cast<double>(options.memory_bytes), "B"));
  // A run that ends by decay seldom needs a tenth of its limit.
  const bool is_open_ended = model.scene.timing.steps == 0 && model.scene.timing.duration == 0;
  return {.steps = model.steps / (is_open_ended ? 20 : 1) * (model.runs() / batch.runs),
          .period = std::gcd(std::gcd(requests.period, model.slab.beat),
                             model.scene.timing.energy_interval),
          .memory_bytes = options.memory_bytes - (least - state),
          .threads = model.threads,
          .steps_per_pass = model.slab.is_shared() && options.steps_per_pass > 0
                                ? static_cast<int>(model.slab.steps)
                                : options.steps_per_pass,
          .measures = options.measure};
}

}  // namespace

Simulation::Simulation(const Batch& batch, const Requests& requests, const Kernels& kernels,
                       const Options& options, const StepperMaker& make)
    : Simulation(batch, requests, kernels, demands_of(batch, requests, kernels.device(), options),
                 make) {}

Simulation::Simulation(const Batch& batch, const Requests& requests, const Kernels& kernels,
                       const Demands& demands, const StepperMaker& make)
    : batch_(batch),
      model_(batch.model),
      least_steps_(requests.least_steps),
      resident_(kernels.device(), batch.lattice),
      feeder_(batch, kernels),
      ghosts_(batch, kernels),
      halos_(batch, kernels.device()),
      energy_(batch, resident_, kernels),
      recorder_(batch, requests, kernels, feeder_.longest_stretch()),
      stepper_(make(resident_, demands)) {}

void Simulation::advance(int64_t most, Sink& sink) {
  if (step_ == 0) recorder_.visit(stepper_->state(), 0, sink);
  const int64_t first = step_;
  const int64_t measured = energy_.next_after(first);
  const int64_t end =
      std::min(measured, first + std::min(round_up(most, 12), feeder_.longest_stretch()));
  const SiteData sites = feeder_.begin(first, end - first);
  recorder_.begin(first, end - first);
  const Slab& slab = model_.slab;
  while (step_ < end) {
    // Each rank's stepper makes passes of its own length, so they agree on where halos are renewed.
    int64_t stop = std::min(end, recorder_.next_after(step_));
    if (slab.is_shared()) stop = std::min(stop, step_ + slab.steps);
    if (slab.beat > 0) stop = std::min(stop, round_up(step_ + 1, slab.beat));
    while (step_ < stop) {
      step_ += stepper_->pass(stop - step_, sites.after(step_ - first, batch_.lattice),
                              [&] { await_halos(); });
      if (slab.beat == 0 || step_ == stop) ghosts_.renew(stepper_->state());
    }
    if (slab.is_shared()) halos_.send(stepper_->state());
    awaits_halos_ = slab.is_shared();
    if (step_ == recorder_.next_after(step_ - 1)) await_halos();
    recorder_.visit(stepper_->state(), step_, sink);
  }
  await_halos();
  feeder_.end(end - first);
  recorder_.end();
  if (step_ == measured) energy_.measure(stepper_->state(), step_);
  synchronize(resident_.device);
}

void Simulation::await_halos() {
  if (!std::exchange(awaits_halos_, false)) return;
  halos_.await();
  ghosts_.turn_planes(stepper_->state());
}

void Simulation::finish(Sink& sink, std::vector<PortSpectra>& ports) {
  feeder_.write_probes(sink, step_);
  energy_.write(sink);
  recorder_.finish(stepper_->state(), step_, sink, ports);
}

void Simulation::keep(Archive& archive) {
  archive.number(step_);
  halos_.keep(archive, stepper_->state());
  feeder_.keep(archive);
  energy_.keep(archive);
  recorder_.keep(archive);
}

}  // namespace undula::fdtd

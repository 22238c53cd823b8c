// From a scene to its results: batches of runs, progress and checkpoints.
#include <chrono>

#include "fdtd/checkpoint.hpp"
#include "fdtd/digest.hpp"
#include "fdtd/simulation.hpp"
#include "fdtd/slices.hpp"

namespace undula::fdtd {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Options completed(Options options, int64_t memory_bytes) {
  require(options.threads >= 0 && options.steps_per_pass >= 0 && options.memory_bytes >= 0,
          "threads, steps for each pass and memory cannot be negative");
  if (!options.ranks) options.ranks = Ranks::alone();
  options.threads = options.ranks->own_threads(options.threads);
  options.memory_bytes =
      options.memory_bytes > 0 ? std::min(options.memory_bytes, memory_bytes) : memory_bytes;
  return options;
}

Outline outline_of(const Batch& batch, const Requests& requests) {
  const Model& model = batch.model;
  const auto [least, second] = device_bytes(batch, requests);
  Outline outline{.time_step = model.step,
                  .steps = model.steps,
                  .ends_by_decay = model.decay > 0,
                  .runs = model.runs(),
                  .least_bytes = least,
                  .best_bytes = least + second,
                  .frequency = model.band.high,
                  .cells_per_wavelength = model.cells_per_wavelength(),
                  .warnings = model.warnings};
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = model.grid.axes[a];
    outline.cells[a] = axis.cells();
    outline.smallest_cell[a] = axis.length();
    for (int64_t i = 0; i < axis.cells() && !axis.is_flat(); ++i) {
      outline.smallest_cell[a] = std::min(outline.smallest_cell[a], axis.span(i, true));
      outline.largest_cell[a] = std::max(outline.largest_cell[a], axis.span(i, true));
    }
  }
  return outline;
}

// Runs that are too small to fill the device share it.
int runs_per_batch(const Model& model, const Requests& requests, const Device& device,
                   int64_t memory_bytes) {
  const int64_t cells =
      model.grid.strides()[model.slab.axis] * (model.slab.end - model.slab.first) * model.parts();
  const int64_t wanted = device.info().backend == Backend::cpu
                             ? (cells < 1 << 18 ? model.threads : 1)
                             : (int64_t{device.info().units} << 17) / cells;
  const int64_t generous_bytes =
      (64 * cells + requests.numbers_per_copy * model.parts()) * real_bytes(model.scene.precision);
  const int64_t most =
      std::clamp<int64_t>(std::min(wanted, memory_bytes / generous_bytes), 1, 1024);
  const auto agreed = static_cast<int64_t>(
      model.slab.ranks.reduced(static_cast<double>(most), Ranks::Reduction::least));
  return static_cast<int>(ceil_div(model.runs(), ceil_div(model.runs(), agreed)));
}

class Nowhere final : public Sink {
 public:
  void put(Dataset /*dataset*/) override {}
};

class Runner {
 public:
  Runner(const Scene& scene, Sink& sink, const Device& device, const Options& options)
      : options_(options),
        model_(scene, options, device.info()),
        requests_(model_),
        kernels_(device, scene.precision, model_.threads),
        checkpoint_(options.checkpoint, scene, sink, *options.ranks),
        batch_runs_(runs_per_batch(model_, requests_, device, options_.memory_bytes)) {
    Nowhere nowhere;
    write_geometry(model_, options.ranks->rank == 0 ? sink : nowhere);
  }

  Report run(const StepperMaker& make) {
    if (checkpoint_.saved) keep(*checkpoint_.saved);
    for (bool is_first = true; first_run_ < model_.runs();
         first_run_ += batch_runs_, is_first = false) {
      const Batch batch(model_, first_run_, std::min(batch_runs_, model_.runs() - first_run_));
      if (is_first) {
        report_.outline = outline_of(batch, requests_);
        report_.building_seconds = now() - started_;
      }
      Simulation simulation(batch, requests_, kernels_, options_, make);
      if (checkpoint_.saved) simulation.keep(*checkpoint_.saved);
      checkpoint_.saved.reset();
      report_.schedule = simulation.schedule();
      report_.is_complete = step(batch, simulation);
      if (!report_.is_complete) return report_;
      const Timing& timing = model_.scene.timing;
      if (model_.decay > 0 && !simulation.has_decayed() && timing.steps == 0 &&
          timing.duration == 0) {
        report_.outline.warnings.push_back(
            fmt::format("after {} steps the energy had fallen by only {:.0f} dB of {:.0f}; set a "
                        "duration to run longer",
                        simulation.step(), simulation.energy().decay(), model_.decay));
      }
      if (batch.end_run() == model_.runs()) checkpoint_.close();
      simulation.finish(checkpoint_, ports_);
    }
    if (!model_.ports.empty()) write_ports(model_, ports_, checkpoint_);
    return report_;
  }

 private:
  // Says whether it came to the end.
  bool step(const Batch& batch, Simulation& simulation) {
    constexpr double kStretchSeconds = 0.25;
    const auto& cells = report_.outline.cells;
    const auto per_step = static_cast<double>(cells[0] * cells[1] * cells[2] * batch.runs);
    for (int64_t stretch = 1; !simulation.is_done();) {
      const double before = now();
      const int64_t first = simulation.step();
      simulation.advance(stretch, checkpoint_);
      const double seconds = now() - before;
      const auto made = static_cast<double>(simulation.step() - first);
      report_.stepping_seconds += seconds;
      report_.cell_steps += made * per_step;
      const bool stops =
          options_.progress && !options_.progress(progress(batch, simulation, per_step));
      // The ranks' clocks differ, and they must all decide alike.
      std::array agreed{seconds, stops ? 1.0 : 0.0, now() - saved_};
      options_.ranks->reduce(agreed, Ranks::Reduction::most);
      stretch = static_cast<int64_t>(std::clamp(kStretchSeconds * made / agreed[0], 1.0, 1e6));
      const bool goes_on = agreed[1] == 0;
      if (!goes_on || agreed[2] >= options_.checkpoint_seconds) {
        checkpoint_.save([&](Archive& archive) {
          keep(archive);
          simulation.keep(archive);
        });
        saved_ = now();
      }
      if (!goes_on) return false;
    }
    return true;
  }

  Progress progress(const Batch& batch, const Simulation& simulation, double per_step) const {
    const auto step = static_cast<double>(simulation.step());
    double left = static_cast<double>(model_.steps) - step;
    if (model_.decay > 0) left = std::min(left, simulation.energy().steps_until(model_.decay));
    left += (step + left) * (model_.runs() - batch.end_run()) / batch.runs;
    const double rate = report_.cell_steps / report_.stepping_seconds;
    return {simulation.step(),
            model_.steps,
            batch.first_run,
            model_.runs(),
            rate,
            left * per_step / rate,
            simulation.energy().decay()};
  }

  void keep(Archive& archive) {
    archive.number(first_run_);
    archive.number(batch_runs_);
    const auto resize = [&](auto& list) -> auto& {
      list.resize(archive.count(list.size(), 1));
      return list;
    };
    for (PortSpectra& run : resize(ports_)) {
      for (auto& port : resize(run)) {
        for (auto& meter : resize(port)) archive.list(meter);
      }
    }
  }

  double started_ = now(), saved_ = started_;
  Options options_;
  Model model_;
  Requests requests_;
  Kernels kernels_;
  Checkpoint checkpoint_;
  int first_run_ = 0, batch_runs_;
  std::vector<PortSpectra> ports_;
  Report report_;
};

}  // namespace

Outline outline(const Scene& scene, Sink& sink, const Options& options) {
  const Options whole = completed(options, std::numeric_limits<int64_t>::max());
  Outline made;
  whole.ranks->together([&] {
    Model model(scene, whole, {.id = "the device", .name = {}, .driver = {}});
    const Requests requests(model);
    Nowhere nowhere;
    write_geometry(model, whole.ranks->rank == 0 ? sink : nowhere);
    made = outline_of(Batch(model, 0, 1), requests);
  });
  return made;
}

Report run_with(const StepperMaker& make, const Scene& scene, Sink& sink, const Device& device,
                const Options& options) {
  const Options whole = completed(options, device.info().memory_bytes / 16 * 15);
  Report report;
  whole.ranks->together([&] {
    if (scene.precision == Precision::float64 && !device.info().has_float64)
      fail(ErrorKind::device, "{} has no float64", device.info().id);
    require(whole.ranks->size == 1 || whole.ranks->agree(digest(scene)),
            "the ranks have different scenes");
    report = Runner(scene, sink, device, whole).run(make);
  });
  return report;
}

Report run(const Scene& scene, Sink& sink, const Device& device, const Options& options) {
  return run_with(make_stepper, scene, sink, device, options);
}

}  // namespace undula::fdtd

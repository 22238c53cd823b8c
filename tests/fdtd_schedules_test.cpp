// Every way of stepping gives the bits of the plain one.
#include <fmt/format.h>

#include <atomic>

#include "core/jobs.hpp"
#include "fdtd/cpu/stepper.hpp"
#include "fdtd/gpu/stepper.hpp"
#include "fdtd/simulation.hpp"
#include "support/busy_scenes.hpp"
#include "support/fixtures.hpp"
#include "support/scenes.hpp"

namespace undula::test {
namespace {

using namespace fdtd;

Results results_with(const StepperMaker& make, const Scene& scene, const Device& device,
                     std::string& schedule, const Options& options = {}) {
  Results results;
  schedule = run_with(make, scene, results, device, options).schedule;
  return results;
}

void expect_same(const Results& found, const Results& expected, const std::string& what) {
  for (const auto& [path, dataset] : expected.datasets)
    EXPECT_TRUE(found[path].numbers == dataset.numbers) << path << " differs with " << what;
  EXPECT_GT(std::ranges::max(expected["snapshots/all/ez"].real()), 0);
}

StepperMaker on_gpu(std::vector<gpu::Schedule> schedules) {
  return [schedules = std::move(schedules)](const Resident& resident, const Demands& demands) {
    return gpu::make_stepper(resident, demands, schedules);
  };
}

TEST(FdtdSchedules, GiveThePlainBitsOnTheCpu) {
  const auto on_cpu = [](cpu::Schedule schedule, int threads) -> StepperMaker {
    return [=](const Resident& resident, const Demands& /*demands*/) {
      const auto most =
          static_cast<int>(std::min<int64_t>(schedule.steps, resident.lattice.most_steps_per_pass));
      return cpu::make_stepper(resident, {most, schedule.rows}, threads);
    };
  };
  for (Trial trial : kTrials) {
    trial.cells[2] += 150;  // Deep enough for several threads.
    const Scene scene = busy_scene(trial.contents, trial.cells, trial.precision);
    std::string schedule;
    const Results plain = results_with(on_cpu({1, 1 << 20}, 1), scene, Device("cpu"), schedule);
    for (const auto& [steps, rows, threads] :
         {std::array{2, 1, 1}, {3, 4, 2}, {6, 5, 3}, {12, 100, 5}, {1, 3, 7}}) {
      const Results found =
          results_with(on_cpu({steps, rows}, threads), scene, Device("cpu"), schedule);
      expect_same(found, plain, fmt::format("{}: {}", trial.name, schedule));
    }
  }
}

class FdtdOnDevice : public OnEachDevice {
 protected:
  bool is_emulated() const { return device().info().id == "emulated"; }
};

// Each scene gets its share of the schedules, and in emulation groups are small. PoCL takes many
// minutes to compile barriers in several branches, so it gets the scene that has one.
TEST_P(FdtdOnDevice, EveryScheduleGivesThePlainBits) {
  const DeviceInfo& info = device().info();
  if (info.backend == Backend::cpu) GTEST_SKIP() << "the CPU has schedules of its own";
  std::vector<gpu::Schedule> all = gpu::schedules(info);
  if (is_emulated())
    std::erase_if(all, [](const gpu::Schedule& schedule) { return schedule.threads > 128; });
  all.push_back({.steps = 2, .threads = 64, .lookahead = 1, .depth = 5, .cells = 2});
  all.push_back({.steps = 1, .threads = 64, .depth = 7, .width = 16, .cells = 1});
  if (info.stages_loads)
    all.push_back({.steps = 3, .threads = 192, .lookahead = 2, .staged = true});
  std::ranges::reverse(all);
  const size_t each = !info.is_gpu || is_emulated() ? 1 : is_full_sweep() ? all.size() : 4;
  std::atomic<size_t> marched = 0;
  run_jobs(kTrials.size(), [&](size_t t) {
    const Trial& trial = kTrials[t];
    if (is_emulated() ? trial.contents == Contents::many_materials
                      : !info.is_gpu && trial.contents != Contents::bare)
      return;
    Scene scene = busy_scene(trial.contents, trial.cells, trial.precision);
    if (is_emulated() && trial.contents != Contents::smooth) scene.timing.steps = 7;
    std::string schedule;
    const Results plain = results_with(on_gpu({}), scene, device(), schedule);
    for (size_t tried = 0, done = 0; tried < all.size() && done < each; ++tried) {
      const Results found =
          results_with(on_gpu({all[(t * each + tried) % all.size()]}), scene, device(), schedule);
      if (!schedule.contains("tiles")) continue;
      expect_same(found, plain, fmt::format("{}: {}", trial.name, schedule));
      ++done;
      ++marched;
    }
  });
  EXPECT_GE(noted("schedules", static_cast<double>(marched)), info.is_gpu ? 5 : 1);
}

TEST_P(FdtdOnDevice, AgreesWithTheCpu) {
  for (const Trial& trial : kTrials) {
    if (is_emulated() && trial.contents != Contents::periodic) continue;
    Scene scene = busy_scene(trial.contents, trial.cells, trial.precision);
    if (trial.contents == Contents::periodic) scene.boundaries.bloch_vector = {40, 0, -70};
    scene.timing.steps = is_emulated() ? 7 : 130;
    const Results expected = results_of(scene, Device("cpu"), {.threads = 1, .steps_per_pass = 1});
    const Results found = results_of(scene, device());
    for (const auto& [path, dataset] : expected.datasets) {
      if (found[path].numbers != dataset.numbers) {
        EXPECT_LT(largest_error(found[path].complex(), dataset.complex()),
                  trial.precision == Precision::float32 ? 1e-4 : 1e-12)
            << trial.name << " " << path;
      }
    }
  }
}

TEST_P(FdtdOnDevice, RunsInPlaceWhereTwoCopiesDoNotFit) {
  if (device().info().backend == Backend::cpu) GTEST_SKIP() << "the CPU always runs in place";
  if (!device().info().is_gpu) GTEST_SKIP() << "plain steps are in place";
  Scene scene = busy_scene(Contents::smooth, {30, 11, 40});
  Results ignored;
  const Outline sizes = outline(scene, ignored);
  std::string schedule;
  const StepperMaker make = on_gpu({{.steps = 2, .threads = 64}});
  const Results plain = results_with(on_gpu({}), scene, device(), schedule);
  for (const double share : {0.0, 0.7}) {
    const auto bytes =
        sizes.least_bytes +
        static_cast<int64_t>(share * static_cast<double>(sizes.best_bytes - sizes.least_bytes));
    const Results found = results_with(make, scene, device(), schedule, {.memory_bytes = bytes});
    EXPECT_THAT(schedule, testing::AllOf(testing::HasSubstr(share > 0 ? "tiles" : "two kernels"),
                                         testing::EndsWith("in place")));
    expect_same(found, plain, schedule);
  }
  EXPECT_THAT([&] { results_of(scene, device(), {.memory_bytes = sizes.least_bytes - 1}); },
              fails_with(ErrorKind::invalid_input, "with its absorbers, poles and monitors"));
}

INSTANTIATE_TEST_SUITE_P(On, FdtdOnDevice, testing::ValuesIn(kAllDevices), device_label);

}  // namespace
}  // namespace undula::test

#include "fdtd/gpu/stepper.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/jobs.hpp"
#include "fdtd/gpu/parameters.hpp"
#include "fdtd/gpu/plain.hpp"
#include "fdtd/gpu/tiling.hpp"
#include "tune/store.hpp"
#include "tune/timing.hpp"

namespace undula::fdtd::gpu {
namespace {

constexpr int kMostSteps = 4;

// A schedule laid on a lattice.
struct Plan {
  Schedule schedule;
  Tiling tiling;
  std::shared_ptr<const runtime::Function> kernel{};
  std::vector<Buffer> records{};  // For each slab.
  int64_t inner_tiles = 0;        // The first ones, which can go before the halos have come.

  double seconds_per_step() const { return tiling.seconds / schedule.steps; }
};

// A pass reads one copy of the fields and writes another. If two do not fit, they overlap: the pass
// goes slab by slab and moves the fields a slab down, and the next moves them up again.
class GpuStepper final : public Stepper {
 public:
  GpuStepper(const Resident& resident, const Demands& demands, std::span<const Schedule> schedules)
      : resident_(resident),
        lattice_(resident.lattice),
        bytes_(real_bytes(lattice_.precision)),
        table_(real_buffer(resident.device, lattice_.precision, lattice_.table)) {
    slab_depth_ = deepest_slab(demands.memory_bytes);
    std::vector<Plan> plans = slab_depth_ > 0 ? fitting(schedules, demands) : std::vector<Plan>();
    allocate(!plans.empty());
    if (!plans.empty()) plan_ = choose(rivals(std::move(plans), demands));
  }

  int pass(int64_t steps, const SiteData& sites, const std::function<void()>& await) override {
    if (plan_ && steps >= plan_->schedule.steps) {
      march(*plan_, sites, nullptr, await);
      return plan_->schedule.steps;
    }
    await();
    if (!plain_) plain_.emplace(resident_);
    (*plain_)(state(), table_, sites);
    return 1;
  }

  State state() const override { return states_[current_]; }

  std::string describe() const override {
    if (!plan_) return "1 step a pass, as two kernels, in place";
    return fmt::format("{}, tiles of up to {}{}", gpu::describe(plan_->schedule),
                       fmt::join(plan_->tiling.usual_tile, " x "), slides() ? ", in place" : "");
  }

 private:
  bool slides() const { return slab_depth_ < lattice_.size[2]; }
  int64_t plane_bytes() const { return lattice_.plane_size() * lattice_.copies * bytes_; }
  int64_t store_bytes() const { return lattice_.memory_size * lattice_.copies * bytes_; }

  // Zero if there is room for plain steps alone.
  int64_t deepest_slab(int64_t room) const {
    const int64_t planes = lattice_.size[2];
    const int64_t spare = (room - 2 * store_bytes()) / plane_bytes() - planes;
    if (spare >= planes) return planes;
    return spare < 2 * kMostSteps ? 0 : ceil_div(planes, ceil_div(planes, spare - kMostSteps));
  }

  void allocate(bool marches) {
    const Device& device = resident_.device;
    const int64_t shift = marches && slides() ? slab_depth_ + kMostSteps : 0;
    const int64_t planes = lattice_.size[2] + shift;
    for (int k = 0; k < (marches ? 2 : 1); ++k) {
      states_[k].copy_stride = planes * lattice_.plane_size();
      states_[k].memory = buffers_.emplace_back(zeroed_buffer(device, store_bytes())).pointer();
      states_[k].fields =
          k == 1 && slides()
              ? states_[0].fields + shift * lattice_.plane_size() * bytes_
              : buffers_.emplace_back(zeroed_buffer(device, planes * plane_bytes())).pointer();
    }
  }

  // The likeliest first.
  std::vector<Plan> fitting(std::span<const Schedule> schedules, const Demands& demands) const {
    std::vector<std::optional<Tiling>> tilings(schedules.size());
    run_jobs(schedules.size(), [&](size_t i) {
      const int steps = schedules[i].steps;
      const bool is_wanted = demands.steps_per_pass > 0 ? steps == demands.steps_per_pass
                                                        : demands.period % steps == 0;
      if (is_wanted && steps <= lattice_.most_steps_per_pass)
        tilings[i] = tile(lattice_, schedules[i], resident_.device.info(), slab_depth_);
    });
    std::vector<Plan> plans;
    for (size_t i = 0; i < schedules.size(); ++i) {
      if (tilings[i]) plans.push_back({schedules[i], std::move(*tilings[i])});
    }
    std::ranges::stable_sort(plans, {}, &Plan::seconds_per_step);
    return plans;
  }

  void prepare(Plan& plan) const {
    const Device& device = resident_.device;
    plan.kernel = device.driver().compile(march_kernel(
        lattice_, plan.schedule, plan.tiling.variants, device.info().starts_kernels_early));
    if (lattice_.halos != std::array<int64_t, 2>{} && !slides()) {
      std::vector<TileRecord>& tiles = plan.tiling.slabs.front();
      const auto margin = [&](int side) {
        return lattice_.halos[side] > 0 ? lattice_.halos[side] + plan.schedule.steps + 1 : 0;
      };
      plan.inner_tiles =
          std::stable_partition(tiles.begin(), tiles.end(),
                                [&](const TileRecord& tile) {
                                  return tile.first_plane >= margin(0) &&
                                         tile.end_plane <= lattice_.size[2] - margin(1);
                                }) -
          tiles.begin();
    }
    for (const auto& slab : plan.tiling.slabs) plan.records.push_back(buffer_of(device, slab));
  }

  // Other kernels are worth their compiling only to a long run. Other depths need none, and matter
  // where each unit gets few tiles.
  std::vector<Plan> rivals(std::vector<Plan> plans, const Demands& demands) const {
    constexpr double kLongRun = 20;  // Seconds.
    constexpr double kShortPass = 4e-4;
    constexpr int64_t kEnoughSteps = 1000;
    // Single steps differ in what the level 2 cache keeps, which the model does not foresee.
    const double worthwhile = plans.front().schedule.steps == 1 ? kLongRun / 10 : kLongRun;
    const bool is_long =
        demands.measures ||
        plans.front().seconds_per_step() * static_cast<double>(demands.steps) > worthwhile;
    plans.resize(std::min<size_t>(plans.size(), is_long ? 6 : 1));
    for (size_t i = 0, count = plans.size(); i < count; ++i) {
      if (!demands.measures &&
          (plans[i].tiling.seconds > kShortPass || demands.steps < kEnoughSteps))
        continue;
      for (const double factor : {0.5, 0.7, 1.4}) {
        Schedule other = plans[i].schedule;
        other.depth = std::clamp<int64_t>(
            std::llround(factor * static_cast<double>(plans[i].tiling.depth)), 1, kMostDepth);
        plans.push_back(
            {other, tile(lattice_, other, resident_.device.info(), slab_depth_).value()});
      }
    }
    return plans;
  }

  // Times them, and remembers the winner. The state is zero and nothing drives it, so it stays
  // zero.
  Plan choose(std::vector<Plan> plans) {
    const DeviceInfo& device = resident_.device.info();
    std::string subject =
        fmt::format("fdtd {} x {} in {} bytes, row of {}", fmt::join(lattice_.size, "x"),
                    lattice_.copies, bytes_, lattice_.physics.row_width());
    for (const Plan& plan : plans) {
      subject +=
          fmt::format("; {} {}", gpu::describe(plan.schedule), plan.tiling.slabs.front().size());
    }
    const auto saved = tune::load_result(runtime::Shelf::plans, device, subject);
    const bool is_saved = saved && saved->is_number_unsigned() && *saved < plans.size();
    size_t winner = is_saved ? saved->get<size_t>() : 0;
    if (is_saved || plans.size() == 1) {
      prepare(plans[winner]);
      return std::move(plans[winner]);
    }
    // Those with a depth of their own then find their kernels compiled.
    for (const bool has_depth : {false, true}) {
      run_jobs(plans.size(), [&](size_t i) {
        if ((plans[i].schedule.depth > 0) == has_depth) prepare(plans[i]);
      });
    }
    const Buffer drives =
        zeroed_buffer(resident_.device, kMostSteps * lattice_.drives_per_step() * bytes_);
    const Buffer captures =
        zeroed_buffer(resident_.device, kMostSteps * lattice_.captures_per_step() * bytes_);
    synchronize(resident_.device);
    std::vector<runtime::Work> entrants;
    entrants.reserve(plans.size());
    for (const Plan& plan : plans) {
      entrants.emplace_back([&](void* stream) {
        for (int i = 0; i < 2; ++i)
          march(plan, {drives.pointer(), captures.pointer()}, stream, [] {});
      });
    }
    auto seconds = tune::race(resident_.device.driver(), entrants, {.seconds = 3e-4, .rounds = 3});
    for (size_t i = 0; i < plans.size(); ++i) seconds[i] /= plans[i].schedule.steps;
    winner = std::ranges::min_element(seconds) - seconds.begin();
    tune::save_result(runtime::Shelf::plans, device, subject, winner);
    return std::move(plans[winner]);
  }

  void march(const Plan& plan, const SiteData& sites, void* stream,
             const std::function<void()>& await) {
    const auto launch = [&](size_t slab, int64_t first, int64_t end) {
      if (first == end) return;
      auto arguments = Parameters::arguments(
          resident_, table_, states_[current_], states_[1 - current_], sites,
          {plan.records[slab].pointer() + first * int64_t{sizeof(TileRecord)}});
      arguments.emplace_back(end - first);
      plan.kernel->launch((end - first) * lattice_.copies, arguments, stream);
    };
    launch(0, 0, plan.inner_tiles);
    await();
    const size_t slabs = plan.records.size();
    for (size_t i = 0; i < slabs; ++i) {
      const size_t slab = current_ == 1 ? i : slabs - 1 - i;
      launch(slab, plan.inner_tiles, std::ssize(plan.tiling.slabs[slab]));
    }
    current_ = 1 - current_;
  }

  const Resident& resident_;
  const Lattice& lattice_;
  int bytes_;
  Buffer table_;
  int64_t slab_depth_ = 0;
  std::vector<Buffer> buffers_;
  std::array<State, 2> states_;
  int current_ = 0;
  std::optional<Plan> plan_;
  std::optional<PlainStep> plain_;
};

}  // namespace

std::vector<Schedule> schedules(const DeviceInfo& device) {
  std::vector<Schedule> all;
  // Barriers in a loop are slow on a CPU, whose caches keep the neighbours anyway.
  if (!device.is_gpu) return all;
  // One step is bound by memory alone. It wants long rows, and is not helped by staging.
  const int widest = std::min(512, device.threads_per_group);
  all.push_back({.threads = widest,
                 .resident = 512 / widest,
                 .lookahead = 1,
                 .depth = 64,
                 .width = 176,
                 .taper = 6});
  for (const auto& [threads, resident] :
       {std::pair{512, 1}, {384, 1}, {256, 1}, {256, 2}, {192, 2}, {128, 4}, {64, 8}}) {
    if (threads > device.threads_per_group || (threads == 64 && widest > 64)) continue;
    if (threads * resident == 512 && resident > 1) all.push_back({1, threads, resident});
    for (int steps = 2; steps <= kMostSteps; ++steps)
      all.push_back({steps, threads, resident, device.stages_loads || threads >= 192 ? 1 : 0,
                     device.stages_loads});
  }
  return all;
}

std::unique_ptr<Stepper> make_stepper(const Resident& resident, const Demands& demands,
                                      std::span<const Schedule> schedules) {
  return std::make_unique<GpuStepper>(resident, demands, schedules);
}

}  // namespace undula::fdtd::gpu

#include "commands.hpp"

#include <fmt/format.h>

#include "benchmark.hpp"
#include "core/error.hpp"
#include "core/jobs.hpp"
#include "fft/calibrate.hpp"
#include "runtime/disk_cache.hpp"

namespace undula::cli {
namespace {

void list_devices(const Settings& settings) {
  for (const DeviceInfo& info :
       settings.device == "auto" ? devices() : std::vector{Device(settings.device).info()}) {
    fmt::print("{:<9} {} ({})\n{:<9} {} units, {:.1f} GiB, ", info.id, info.name, info.driver, "",
               info.units, static_cast<double>(info.memory_bytes) / (1 << 30));
    if (info.backend == Backend::cpu) {
      fmt::print("vectors of {} bits\n", 8 * info.vector_bytes);
    } else {
      fmt::print("{} threads and {} KiB of local memory a group, {}\n", info.threads_per_group,
                 (info.local_bytes_per_group + 512) / 1024,
                 info.has_float64 ? "float64" : "no float64");
    }
  }
}

void show_plan(const Settings& settings) {
  const io::Case wanted{"", "c2c", io::parse_precision(settings.precision),
                        io::parse_shape(settings.shape), settings.batch};
  fft::Transform transform = wanted.transform();
  transform.direction = settings.inverse ? fft::Direction::inverse : fft::Direction::forward;
  transform.in_place = settings.in_place;
  const fft::Plan plan(transform, Device(settings.device), settings.options);
  fmt::print("on {}, with {} bytes of workspace\n{}", plan.device().info().id,
             plan.workspace_bytes(), plan.describe());
  if (settings.source) fmt::print("\n{}", plan.source());
}

void fit_model(const Device& device, double seconds) {
  const auto target = fft::make_target(device);
  const fft::Calibration fit = fft::calibrate(*target, seconds, [](const auto& rivals) {
    fmt::print(stderr, "timed {} plans for {}\n", rivals.size(),
               describe(rivals.front().solution->problem));
  });
  tune::save(fit.model, device.info());
  fmt::print("fitted the cost model of {} to {} plans for {} problems\n", device.info().id,
             fit.plans, fit.problems);
  fmt::print("on these, its choice takes {:.3f} times as long as the fastest; before, {:.3f}\n",
             fit.regret_after, fit.regret_before);
}

void tune_device(const Settings& settings) {
  const auto cases = settings.input.empty() ? std::vector<io::Case>() : chosen_cases(settings);
  const Device device(settings.device);
  if (!runtime::cache_write(runtime::Shelf::models, "probe", "")) {
    fail(ErrorKind::io,
         "cannot keep results in \"{}\"; set UNDULA_CACHE_DIR to a folder that only you can write "
         "to",
         runtime::cache_directory().string());
  }
  if (settings.seconds > 0) fit_model(device, settings.seconds);
  std::vector<fft::Transform> transforms;
  for (const io::Case& one : cases) {
    fft::Transform transform = transforms.emplace_back(one.transform());
    transforms.back().norm = transform.norm = fft::Norm::backward;
    for (int variant = 1; one.kind == "c2c" && variant < 4; ++variant) {
      transform.direction = variant % 2 == 0 ? fft::Direction::forward : fft::Direction::inverse;
      transform.in_place = variant >= 2;
      transforms.push_back(transform);
    }
  }
  const auto prepare = [&](size_t i) {
    const fft::Plan plan(transforms[i], device, settings.options);
  };
  if (settings.options.effort == fft::Effort::estimate) {
    run_jobs(transforms.size(), prepare);
  } else {
    for (size_t i = 0; i < transforms.size(); ++i)
      prepare(i);  // Timing needs the device to itself.
  }
  if (!cases.empty())
    fmt::print("prepared {} plans for {} cases\n", transforms.size(), cases.size());
}

}  // namespace

void run_command(const Settings& settings) {
  if (settings.command == "devices") return list_devices(settings);
  if (settings.command == "fft") return run_fft(settings);
  if (settings.command == "radar") return run_radar(settings);
  if (settings.command == "channel") return run_channel(settings);
  if (settings.command == "fdtd") return run_fdtd(settings);
  if (settings.command == "plan") return show_plan(settings);
  if (settings.command == "tune") return tune_device(settings);
  run_benchmark(settings, Device(settings.device));
}

}  // namespace undula::cli

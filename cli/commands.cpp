#include "commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "benchmark.hpp"
#include "channel_command.hpp"
#include "core/error.hpp"
#include "core/jobs.hpp"
#include "fdtd_command.hpp"
#include "fft/calibrate.hpp"
#include "fft/transform.hpp"
#include "io/npy.hpp"
#include "runtime/disk_cache.hpp"

namespace undula::cli {
namespace {

fft::Direction direction_of(const Settings& settings) {
  return settings.inverse ? fft::Direction::inverse : fft::Direction::forward;
}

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

void transform_file(const Settings& settings) {
  const io::Array in = io::read_npy(settings.input);
  const bool to_half = settings.real && !settings.inverse;
  const bool to_real = settings.real && settings.inverse;
  require(!to_half || !in.is_complex, "{} holds complex numbers, and --real needs real ones",
          settings.input);
  require(settings.sizes.empty() || settings.sizes.size() == settings.axes.size(),
          "--size gives {} lengths for {} axes", settings.sizes.size(), settings.axes.size());
  fft::Transform transform{
      .shape = in.shape,
      .axes = settings.axes,
      .precision = in.precision,
      .direction = direction_of(settings),
      .norm = settings.norm,
      .input = {.strides = in.strides(), .shape = in.shape, .is_real = !in.is_complex}};
  const Device device(settings.device);
  fft::state(transform, device.info(), 1);  // The axes must be sound before they are used here.
  const auto axis = [&](size_t i) {
    return (settings.axes[i] + std::ssize(in.shape)) % std::ssize(in.shape);
  };
  const auto last = axis(settings.axes.size() - 1);
  if (to_real) transform.shape[last] = 2 * (in.shape[last] - 1);
  for (size_t i = 0; i < settings.sizes.size(); ++i) transform.shape[axis(i)] = settings.sizes[i];
  require(*std::min_element(transform.shape.begin(), transform.shape.end()) > 0,
          "the output would have shape ({}); give positive lengths with --size",
          fmt::join(transform.shape, ", "));
  transform.kind = to_half   ? fft::Kind::real_to_complex
                   : to_real ? fft::Kind::complex_to_real
                             : fft::Kind::complex;
  auto shape = transform.shape;
  if (to_half) shape[last] = shape[last] / 2 + 1;
  transform.in_place = in.is_complex && !to_real && shape == in.shape;
  const io::Array out = transform.in_place
                            ? in
                            : io::Array::allocate(shape, in.fortran_order, in.precision, !to_real);
  transform.output.strides = out.strides();
  fft::Plan(transform, device, settings.options).execute(in.bytes(), out.bytes());
  io::write_npy(settings.output, out);
}

void show_plan(const Settings& settings) {
  const io::Case wanted{"", "c2c", io::parse_precision(settings.precision),
                        io::parse_shape(settings.shape), settings.batch};
  fft::Transform transform = wanted.transform();
  transform.direction = direction_of(settings);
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
  if (settings.command == "fft") return transform_file(settings);
  if (settings.command == "channel") return run_channel(settings);
  if (settings.command == "fdtd") return run_fdtd(settings);
  if (settings.command == "plan") return show_plan(settings);
  if (settings.command == "tune") return tune_device(settings);
  run_benchmark(settings, Device(settings.device));
}

}  // namespace undula::cli

// Times whole FDTD runs with their monitors, beside the memory's rate and a plain serial loop.
//   bench_fdtd DEVICE [SCENE SIZE]...      as in  bench_fdtd cuda working 301x417x233
// A fourth number in a size counts the steps. A scene such as walls-1 is held to one step a pass.
#include <fmt/format.h>

#include <chrono>
#include <map>

#include "core/error.hpp"
#include "distributed/launch.hpp"
#include "fdtd_scenes.hpp"
#include "io/cases.hpp"
#include "runtime/cpu/threads.hpp"
#include "tune/floor.hpp"
#include "tune/timing.hpp"

namespace undula::bench {
namespace {

constexpr std::int64_t kSteps = 2040;

// Six fields read and written, and a byte for the material.
double roofline(const Device& device) {
  const std::int64_t bytes =
      std::min<std::int64_t>(1 << 30, device.info().memory_bytes / 8 / 16 * 16);
  const Buffer from(device, bytes);
  const Buffer to(device, bytes);
  tune::fill_with_random(device, from);
  const auto seconds = tune::race(
      device.driver(),
      tune::copies(device, to.pointer(), from.pointer(), bytes, runtime::default_threads()));
  return 2 * static_cast<double>(bytes) / std::ranges::min(seconds) / 49;
}

// The textbook's two triple loops, with metal walls and 16 materials, on one core of the host.
double serial_rate() {
  constexpr int kSide = 256;
  constexpr int kRounds = 6;
  constexpr std::array kStrides{1, kSide, kSide * kSide};
  std::vector<std::vector<float>> fields(6, std::vector<float>(kSide * kSide * kSide));
  std::vector<std::uint8_t> materials(fields[0].size());
  std::array<float, 16> decays{};
  std::array<float, 16> gains{};
  std::minstd_rand random(1);
  for (size_t i = 0; i < materials.size(); ++i) {
    const std::uint8_t m = materials[i] = random() >> 8 & 15;
    decays[m] = 1 - 1e-4F * m;
    gains[m] = 0.5F / (1 + m / 8.0F);
    fields[2][i] = m - 7.5F;
  }
  const auto start = std::chrono::steady_clock::now();
  for (int half = 0; half < 2 * kRounds; ++half) {
    for (int z = 1; z + 1 < kSide; ++z) {
      for (int y = 1; y + 1 < kSide; ++y) {
        for (int c = 0; c < 3; ++c) {
          const int u = kStrides[(c + 1) % 3];
          const int v = kStrides[(c + 2) % 3];
          const int other = half % 2 * 3;
          const float* const a = fields[other + (c + 2) % 3].data();
          const float* const b = fields[other + (c + 1) % 3].data();
          float* const own = fields[3 - other + c].data();
          const int first = (z * kSide + y) * kSide + 1;
          if (other == 0) {
            for (int i = first; i < first + kSide - 2; ++i)
              own[i] -= 0.5F * (a[i + u] - a[i] - b[i + v] + b[i]);
          } else {
            for (int i = first; i < first + kSide - 2; ++i)
              own[i] = decays[materials[i]] * own[i] +
                       gains[materials[i]] * (a[i] - a[i - u] - b[i] + b[i - v]);
          }
        }
      }
    }
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  ensure(std::isfinite(fields[0][materials.size() / 3]), "the serial loop is stable");
  return kRounds * std::pow(kSide - 2, 3) / taken.count();
}

struct Discard final : Sink {
  void put(Dataset /*dataset*/) override {}
};

void run_cases(const std::shared_ptr<Ranks>& ranks, const Device& device,
               std::vector<std::string> cases) {
  const std::map<std::string, fdtd::Scene (*)(const Size&, std::int64_t)> scenes{
      {"walls", walled_scene},
      {"working", working_scene},
      {"graded", graded_scene},
      {"antenna", antenna_scene}};
  const std::string cube = device.info().is_gpu ? "512x512x512" : "160x160x160";
  if (cases.empty()) {
    cases = {"walls",  cube, "walls-1", cube, "working", cube,
             "graded", cube, "antenna", cube, "working", "100x100x100"};
    if (device.info().is_gpu) cases.insert(cases.end(), {"working", "301x417x233"});
  }
  require(cases.size() % 2 == 0, "each scene needs a size");
  if (ranks->rank > 0)
    require(std::freopen("/dev/null", "w", stdout) != nullptr, "cannot be quiet");
  const double roof = ranks->rank == 0 ? roofline(device) : 1;
  const double serial = ranks->rank == 0 ? serial_rate() : 1;
  fmt::print("{}: the roofline is {:.1f} Gcell-steps/s, and the serial loop makes {:.3f}\n",
             device.info().name, roof / 1e9, serial / 1e9);
  fmt::print(
      "scene,size,gcell_steps_per_second,over_roofline,over_serial,building_seconds,all_seconds,"
      "bytes_per_cell,schedule\n");
  for (size_t i = 0; i < cases.size(); i += 2) {
    auto shape = io::parse_shape(cases[i + 1]);
    if (shape.size() == 3) shape.push_back(kSteps);
    const std::string name = cases[i].substr(0, cases[i].find('-'));
    require(scenes.contains(name) && shape.size() == 4,
            "the scenes are walls, working, graded and antenna, in three dimensions");
    const fdtd::Scene scene = scenes.at(name)({shape[0], shape[1], shape[2]}, shape[3]);
    const fdtd::Options options{
        .steps_per_pass = name == cases[i] ? 0 : std::stoi(cases[i].substr(name.size() + 1)),
        .ranks = ranks};
    Discard sink;
    // A short run first compiles the kernels that are compiled on first use.
    fdtd::Scene short_run = scene;
    short_run.timing.steps = 204;
    if (device.info().backend != Backend::cpu) fdtd::run(short_run, sink, device, options);
    const auto start = std::chrono::steady_clock::now();
    const fdtd::Report report = fdtd::run(scene, sink, device, options);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const double rate = report.cell_steps / report.stepping_seconds;
    fmt::print("{},{},{:.2f},{:.3f},{:.0f},{:.2f},{:.2f},{:.1f},\"{}\"\n", cases[i], cases[i + 1],
               rate / 1e9, rate / roof, rate / serial, report.building_seconds, taken.count(),
               static_cast<double>(report.outline.best_bytes * shape[3]) / report.cell_steps,
               report.schedule);
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace undula::bench

int main(int count, char** arguments) {
  try {
    const auto ranks = undula::distributed::is_launched() ? undula::distributed::open_mpi()
                                                          : undula::Ranks::alone();
    undula::bench::run_cases(ranks, ranks->own_device(count > 1 ? arguments[1] : "auto"),
                             {arguments + std::min(count, 2), arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <undula/fdtd.hpp>

#include "commands.hpp"
#include "core/error.hpp"
#include "core/units.hpp"
#include "io/csv.hpp"
#include "io/gprmax/files.hpp"
#include "io/result_files.hpp"
#include "io/scene_file.hpp"
#include "progress_line.hpp"

namespace undula::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<int> caught_signal = 0;

// The first signal lets the run save itself. A second ends the program at once.
void catch_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    action.sa_handler = [](int caught) { caught_signal = caught; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

std::string bytes(std::int64_t count) { return with_unit(static_cast<double>(count), "B"); }

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

void print_outline(const fdtd::Outline& outline) {
  fmt::print("mesh        {} cells\n", fmt::join(outline.cells, " x "));
  for (int a = 0; a < 3; ++a) {
    const std::string smallest = with_unit(outline.smallest_cell[a], "m");
    const std::string largest = with_unit(outline.largest_cell[a], "m");
    fmt::print("  along {}   {}\n", "xyz"[a],
               outline.largest_cell[a] == 0 ? "nothing varies"
               : smallest == largest        ? smallest
                                            : fmt::format("{} to {}", smallest, largest));
  }
  fmt::print("resolution  {:.1f} cells to a wavelength or more, at {}\n",
             outline.cells_per_wavelength, with_unit(outline.frequency, "Hz"));
  fmt::print("time step   {}\n", with_unit(outline.time_step, "s"));
  fmt::print("steps       {}{}{}\n",
             outline.ends_by_decay ? "until the energy has decayed, and at most " : "",
             outline.steps,
             outline.runs > 1 ? fmt::format(", in each of {} runs", outline.runs) : "");
  fmt::print("memory      {}; a GPU is fastest with {}\n", bytes(outline.least_bytes),
             bytes(outline.best_bytes));
  print_warnings(outline.warnings);
}

std::string describe(const fdtd::Progress& progress) {
  return fmt::format(
      "{}step {}{}, {}, {} left",
      progress.runs > 1 ? fmt::format("run {} of {}, ", progress.run + 1, progress.runs) : "",
      progress.step,
      progress.decay > 0 ? fmt::format(", energy at -{:.0f} dB", progress.decay)
                         : fmt::format(" of {}", progress.steps),
      with_unit(progress.cell_steps_per_second, "cell-steps/s"),
      duration_text(progress.seconds_left));
}

// `commit` finishes the files and gives their names.
void simulate(const Settings& settings, const fdtd::Scene& scene, Sink& sink,
              const std::function<std::vector<fs::path>()>& commit) {
  fdtd::Options options{.threads = settings.options.threads,
                        .steps_per_pass = settings.steps_per_pass,
                        .measure = settings.options.effort != fft::Effort::estimate,
                        .ranks = settings.ranks};
  const bool is_first = settings.ranks->rank == 0;
  if (!settings.memory.empty())
    options.memory_bytes =
        static_cast<std::int64_t>(std::clamp(parse_quantity(settings.memory, "B"), 1.0, 1e18));
  if (settings.dry_run) {
    const fdtd::Outline outline = fdtd::outline(scene, sink, options);
    if (is_first) print_outline(outline);
    return;
  }
  options.checkpoint_seconds = settings.checkpoint_seconds;
  if (!settings.no_checkpoint) options.checkpoint = settings.output + ".checkpoint";
  if (is_first && fs::exists(options.checkpoint))
    fmt::print(stderr, "going on from {}\n", options.checkpoint.string());
  const Device device = settings.ranks->own_device(settings.device);
  ProgressLine line(settings.quiet);
  options.progress = [&](const fdtd::Progress& progress) {
    line.show(describe(progress));
    return caught_signal == 0;
  };
  const fdtd::Report report = fdtd::run(scene, sink, device, options);
  line.clear();
  if (!report.is_complete)
    throw Interrupted{
        caught_signal != 0 ? caught_signal.load() : SIGTERM,
        settings.no_checkpoint
            ? "stopped"
            : fmt::format("stopped and saved in {}; the same command goes on from there",
                          options.checkpoint.string())};
  if (!is_first) return;
  const std::vector<fs::path> files = commit();
  fdtd::remove_checkpoint(options.checkpoint);
  print_warnings(report.outline.warnings);
  if (settings.quiet) return;
  fmt::print("{} cells on {}{}: {}\n", fmt::join(report.outline.cells, " x "),
             settings.ranks->size > 1
                 ? fmt::format("{} ranks, the first with ", settings.ranks->size)
                 : "",
             device.info().id, report.schedule);
  fmt::print(
      "built in {}, stepped in {} at {}\n", duration_text(report.building_seconds),
      duration_text(report.stepping_seconds),
      with_unit(report.cell_steps / std::max(report.stepping_seconds, 1e-9), "cell-steps/s"));
  for (const fs::path& file : files) fmt::print("wrote {}\n", file.string());
}

}  // namespace

void run_fdtd(const Settings& settings) {
  require(settings.dry_run || !settings.output.empty(),
          "--output is required, except with --dry-run");
  std::error_code ignored;
  require(!fs::equivalent(settings.input, settings.output, ignored),
          "the output would replace the scene, {}", settings.input);
  const bool is_first = settings.ranks->rank == 0;
  const fs::path output = settings.dry_run || !is_first ? "" : settings.output;
  const std::string pictures = is_first ? settings.pictures : "";
  if (!settings.dry_run) catch_signals();
  if (io::lower_case(fs::path(settings.input).extension().string()) == ".in") {
    const io::gprmax::Model model(settings.input, settings.traces);
    if (is_first) print_warnings(model.warnings);
    io::gprmax::Files files(model, output, pictures);
    return simulate(settings, model.scene, files, [&] { return files.commit(); });
  }
  require(settings.traces == 1,
          "-n is for gprMax models; give a scene's sources `run` numbers instead");
  const fdtd::Scene scene = io::read_scene(settings.input);
  io::ResultFiles files(output, pictures);
  simulate(settings, scene, files, [&] { return files.commit(); });
}

}  // namespace undula::cli

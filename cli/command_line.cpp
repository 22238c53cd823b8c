#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <map>
#include <thread>

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "distributed/launch.hpp"
#include "settings.hpp"

namespace undula::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

template <class T>
void add_choice(CLI::App& app, const std::string& name, T& value,
                const std::map<std::string, T>& choices, const std::string& help) {
  app.add_option_function<std::string>(
         name, [&value, choices](const std::string& choice) { value = choices.at(choice); }, help)
      ->check(CLI::IsMember(choices));
}

template <class T>
void add_list(CLI::App& app, const std::string& name, std::vector<T>& values,
              const std::string& help) {
  app.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
}

void add_count(CLI::App& app, const std::string& name, std::int64_t& value,
               const std::string& help) {
  app.add_option(name, value, help)->check(CLI::Range(std::int64_t{1}, fft::kMaxLength));
}

void add_effort(CLI::App& app, Settings& s) {
  add_choice(app, "--effort", s.options.effort,
             {{"estimate", fft::Effort::estimate},
              {"measure", fft::Effort::measure},
              {"exhaustive", fft::Effort::exhaustive}},
             "How hard to look for the fastest plan (default: estimate)");
}

void add_recording(CLI::App& app, Settings& s) {
  app.add_option("input", s.input,
                 "A .npy, SigMF, WAV, PNG, CSV or raw file, or - for standard input")
      ->required();
  app.add_option(
      "--format", s.format,
      "npy, sigmf, wav, png, csv, dca1000, or raw: cf32, ci16, ci8, cu8, rf32, ri16, ...");
  add_count(app, "--channels", s.channels, "How many a raw file has");
  add_list(app, "--columns", s.columns,
           "Of a CSV file, by name or by number from 1 (default: all but the time)");
  app.add_option("--decimal", s.decimal, "A CSV file's decimal mark")
      ->check(CLI::IsMember({".", ","}));
  app.add_flag("--iq", s.is_iq, "Take pairs of channels, or a last axis of 2, as I and Q");
  app.add_option("--rate", s.sample_rate,
                 "The sample rate, such as 2.4MHz, if the file does not tell it");
  app.add_option("--window", s.window,
                 "none, hann, hamming, blackman, kaiser:BETA, taylor:DB, ...");
  app.add_option("--plot", s.plot, "A PNG picture to draw");
  app.add_flag("--raw", s.is_raw, "Write the numbers without a .npy header");
  app.add_flag("-q,--quiet", s.quiet, "Print only errors");
}

void add_fft(CLI::App& app, Settings& s) {
  add_recording(app, s);
  app.add_option("-o,--output", s.output,
                 "The .npy file or the image to write, or - for standard output");
  add_list(app, "--axes", s.axes,
           "The axes to transform, such as 0,1 (default: the last, or an image's two)");
  add_list(app, "--size", s.sizes, "The length along each of the axes; the input is padded or cut");
  add_count(app, "--frame", s.frame,
            "Cut a recording into frames of so many samples, and transform each");
  app.add_flag("--inverse", s.inverse, "The inverse transform");
  app.add_flag("--real", s.real, "From a real signal to half its spectrum, or with --inverse back");
  add_choice(app, "--norm", s.norm,
             {{"backward", fft::Norm::backward},
              {"ortho", fft::Norm::ortho},
              {"forward", fft::Norm::forward},
              {"none", fft::Norm::none}},
             "The scaling, as in NumPy (default: backward)");
  app.add_option("--bits", s.bits, "Of an image's values (default: 8 if they fit)")
      ->check(CLI::IsMember({8, 16}));
  add_effort(app, s);
}

void add_radar(CLI::App& app, Settings& s) {
  add_recording(app, s);
  app.add_option("-o,--output", s.output, "The .npy file for the range-Doppler maps, or -");
  app.add_option("--detections", s.detections, "The CSV file for the targets, or -");
  app.add_option("--config", s.config, "The radar's parameters in TOML");
  app.add_option("--waveform", s.waveform, "A pulsed radar's transmitted samples (default: FMCW)");
  add_count(app, "--samples", s.samples, "Of a pulse in a recording");
  add_count(app, "--pulses", s.pulses, "Of a frame in a recording (default: all)");
  app.add_option("--order", s.order,
                 "The axes from slowest to fastest, such as pulse,channel,sample");
  app.add_flag("--remove-clutter", s.removes_clutter, "Take out what does not move");
  app.add_option("--cfar", s.cfar, "Cell averaging or the ordered statistic (default: ca)")
      ->check(CLI::IsMember({"ca", "os"}));
  app.add_option("--pfa", s.false_alarm_rate, "The false-alarm rate of a cell (default: 1e-6)")
      ->check(CLI::PositiveNumber);
  app.add_flag("--drop-incomplete", s.drops_incomplete,
               "Leave out a last frame that was cut short");
}

void add_channel(CLI::App& app, Settings& s) {
  app.add_option("scenario", s.input, "A network in TOML")->required();
  app.add_option("-o,--output", s.output, "The HDF5 file to write")->required();
  app.add_flag("-q,--quiet", s.quiet, "Print only errors");
}

void add_fdtd(CLI::App& app, Settings& s) {
  app.add_option("scene", s.input, "A scene in TOML, or a gprMax model ending in .in")->required();
  app.add_option("-o,--output", s.output, "The HDF5 file to write");
  app.add_flag("--dry-run", s.dry_run, "Check the scene and print its mesh, time step and memory");
  app.add_option("--pictures", s.pictures, "A folder for PNG pictures of the geometry and results");
  app.add_option("-n", s.traces, "How many traces of a gprMax B-scan")
      ->check(CLI::Range(1, 100'000));
  app.add_option("--steps-per-pass", s.steps_per_pass, "Default: the tuner's choice")
      ->check(CLI::Range(1, 12));
  app.add_option("--memory", s.memory, "The most of the device's memory to use, such as 20GB");
  app.add_option("--checkpoint-every", s.checkpoint_seconds, "In seconds (default: 600)")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--no-checkpoint", s.no_checkpoint, "Neither save nor resume");
  app.add_flag("-q,--quiet", s.quiet, "Print only warnings and errors");
  add_effort(app, s);
}

void add_plan(CLI::App& app, Settings& s) {
  app.add_option("shape", s.shape, "Of one transform, such as 4096 or 1080x1920")->required();
  app.add_option("--batch", s.batch, "How many transforms");
  app.add_option("--precision", s.precision, "f32 or f64");
  app.add_flag("--inverse", s.inverse, "The inverse transform");
  app.add_flag("--in-place", s.in_place, "Overwrite the input");
  app.add_flag("--source", s.source, "Also print the generated code");
  add_effort(app, s);
}

void add_tune(CLI::App& app, Settings& s) {
  app.add_option("cases", s.input, "A CSV file of problems to plan and compile ahead of use");
  app.add_option("--seconds", s.seconds,
                 "How long to time plans for the fit; 0 skips it (default: 30)")
      ->check(CLI::Range(0.0, 86400.0));
  add_effort(app, s);
}

void add_bench(CLI::App& app, Settings& s) {
  app.add_option("cases", s.input, "A CSV file of problems")->required();
  app.add_option("-o,--output", s.output, "The CSV file to write (default: standard output)");
  add_list(app, "--class", s.classes, "Only the cases of these classes");
  add_effort(app, s);
}

struct Command {
  const char *name, *help;
  void (*add_own_options)(CLI::App&, Settings&);

  void add_options(CLI::App& app, Settings& s) const {
    if (add_own_options != nullptr) add_own_options(app, s);
    app.add_option("--device", s.device, "auto, cpu, cuda[:N] or opencl[:N]");
    app.add_option("--threads", s.options.threads,
                   "The most CPU threads (default: one for each core)")
        ->check(CLI::Range(1, 1024));
  }
};

constexpr std::array kCommands{
    Command{"devices", "List the devices that can be used", nullptr},
    Command{"fft", "Transform an array, a recording or an image", add_fft},
    Command{"radar", "Find the targets in a radar's samples", add_radar},
    Command{"channel", "Simulate the SINR of a cellular network", add_channel},
    Command{"fdtd", "Simulate the electromagnetic fields of a scene", add_fdtd},
    Command{"plan", "Show how a transform would be done", add_plan},
    Command{"tune", "Fit the cost model to a device, and compile ahead", add_tune},
    Command{"bench", "Time transforms beside a copy of the same data", add_bench}};

// Of several ranks, the first speaks for all and ends them.
int report(const Error& error, Ranks& ranks) {
  const int status = error.kind() == ErrorKind::invalid_input ? kBadInput : kFailure;
  ranks.announce(error);
  if (ranks.rank > 0) std::this_thread::sleep_for(std::chrono::seconds(60));
  std::fprintf(stderr, "error: %s\n", error.what());
  if (ranks.size > 1) ranks.abort(status);
  return status;
}

}  // namespace

int run_program(int count, char** arguments, void (*run)(const Settings&),
                const std::string& only_command) {
  // A write past the limit on file sizes should fail like any other, and be cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  std::shared_ptr<Ranks> launched;
  Settings settings;
  try {
    const std::string_view first = count > 1 ? arguments[1] : "";
    if ((first == "fdtd" || first == "channel") && distributed::is_launched())
      settings.ranks = launched = distributed::open_mpi();
    CLI::App app("Undula: wave computation on GPUs and CPUs");
    app.set_version_flag("--version", UNDULA_VERSION);
    app.require_subcommand(0, 1);
    for (const Command& command : kCommands) {
      if (only_command.empty())
        command.add_options(*app.add_subcommand(command.name, command.help), settings);
      if (only_command == command.name) command.add_options(app, settings);
    }
    try {
      app.parse(count, arguments);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    }
    if (only_command.empty() && app.get_subcommands().empty()) {
      std::fputs(app.help().c_str(), stderr);
      return kBadInput;
    }
    settings.command =
        only_command.empty() ? app.get_subcommands().front()->get_name() : only_command;
    // Ranks that were each given files of their own work alone.
    if (!settings.ranks->agree(fingerprint(settings.output, fingerprint(settings.input)))) {
      settings.ranks = Ranks::alone();
      settings.device = launched->own_device(settings.device).info().id;
      settings.options.threads = launched->own_threads(settings.options.threads);
    }
    settings.quiet = settings.quiet || settings.ranks->rank > 0;
    settings.ranks->together([&] { run(settings); });
    if (std::fflush(stdout) != 0) fail(ErrorKind::io, "cannot write to standard output");
    return 0;
  } catch (const Interrupted& interrupted) {
    if (settings.ranks->rank > 0) std::this_thread::sleep_for(std::chrono::seconds(60));
    std::fprintf(stderr, "%s\n", interrupted.message.c_str());
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
    return kFailure;
  } catch (const CLI::Error& error) {
    return report({ErrorKind::invalid_input, error.what()}, *settings.ranks);
  } catch (const Error& error) {
    return report(error, *settings.ranks);
  } catch (const std::bad_alloc&) {
    return report({ErrorKind::out_of_memory, "out of memory on the host"}, *settings.ranks);
  } catch (const std::exception& error) {
    return report({ErrorKind::internal, error.what()}, *settings.ranks);
  }
}

}  // namespace undula::cli

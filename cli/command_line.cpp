#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <map>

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

void add_options(const std::string& command, CLI::App& app, Settings& s) {
  app.add_option("--device", s.device, "auto, cpu, cuda[:N] or opencl[:N]");
  app.add_option("--threads", s.options.threads,
                 "The most CPU threads (default: one for each core)")
      ->check(CLI::Range(1, 1024));
  if (command == "devices") return;
  if (command == "channel") {
    app.add_option("scenario", s.input, "A network in TOML")->required();
    app.add_option("-o,--output", s.output, "The HDF5 file to write")->required();
    app.add_flag("-q,--quiet", s.quiet, "Print only errors");
    return;
  }
  add_choice(app, "--effort", s.options.effort,
             {{"estimate", fft::Effort::estimate},
              {"measure", fft::Effort::measure},
              {"exhaustive", fft::Effort::exhaustive}},
             "How hard to look for the fastest plan (default: estimate)");
  if (command == "fft" || command == "plan")
    app.add_flag("--inverse", s.inverse, "The inverse transform");
  if (command == "fft") {
    app.add_option("input", s.input, "A .npy file")->required();
    app.add_option("-o,--output", s.output, "The .npy file to write")->required();
    app.add_option("--axes", s.axes, "The axes to transform, such as 0,1 (default: the last)")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--size", s.sizes,
                   "The length along each of the axes; the input is padded or cut")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_flag("--real", s.real,
                 "From a real signal to half its spectrum, or with --inverse back");
    add_choice(app, "--norm", s.norm,
               {{"backward", fft::Norm::backward},
                {"ortho", fft::Norm::ortho},
                {"forward", fft::Norm::forward},
                {"none", fft::Norm::none}},
               "The scaling, as in NumPy (default: backward)");
  } else if (command == "plan") {
    app.add_option("shape", s.shape, "Of one transform, such as 4096 or 1080x1920")->required();
    app.add_option("--batch", s.batch, "How many transforms");
    app.add_option("--precision", s.precision, "f32 or f64");
    app.add_flag("--in-place", s.in_place, "Overwrite the input");
    app.add_flag("--source", s.source, "Also print the generated code");
  } else if (command == "fdtd") {
    app.add_option("scene", s.input, "A scene in TOML, or a gprMax model ending in .in")
        ->required();
    app.add_option("-o,--output", s.output, "The HDF5 file to write");
    app.add_flag("--dry-run", s.dry_run,
                 "Check the scene and print its mesh, time step and memory");
    app.add_option("--pictures", s.pictures,
                   "A folder for PNG pictures of the geometry and results");
    app.add_option("-n", s.traces, "How many traces of a gprMax B-scan")
        ->check(CLI::Range(1, 100'000));
    app.add_option("--steps-per-pass", s.steps_per_pass, "Default: the tuner's choice")
        ->check(CLI::Range(1, 12));
    app.add_option("--memory", s.memory, "The most of the device's memory to use, such as 20GB");
    app.add_option("--checkpoint-every", s.checkpoint_seconds, "In seconds (default: 600)")
        ->check(CLI::NonNegativeNumber);
    app.add_flag("--no-checkpoint", s.no_checkpoint, "Neither save nor resume");
    app.add_flag("-q,--quiet", s.quiet, "Print only warnings and errors");
  } else if (command == "tune") {
    app.add_option("cases", s.input, "A CSV file of problems to plan and compile ahead of use");
    app.add_option("--seconds", s.seconds,
                   "How long to time plans for the fit; 0 skips it (default: 30)")
        ->check(CLI::Range(0.0, 86400.0));
  } else {
    app.add_option("cases", s.input, "A CSV file of problems")->required();
    app.add_option("-o,--output", s.output, "The CSV file to write (default: standard output)");
    app.add_option("--class", s.classes, "Only the cases of these classes")
        ->delimiter(',')
        ->allow_extra_args(false);
  }
}

int report(const char* message, int status) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

}  // namespace

int run_program(int count, char** arguments, void (*run)(const Settings&),
                const std::string& only_command) {
  // A write past the limit on file sizes should fail like any other, and be cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    Settings settings;
    CLI::App app("Undula: wave computation on GPUs and CPUs");
    app.set_version_flag("--version", UNDULA_VERSION);
    if (only_command.empty()) {
      app.require_subcommand(0, 1);
      for (const auto& [name, help] :
           {std::pair{"devices", "List the devices that can be used"},
            {"fft", "Transform an array in a .npy file"},
            {"channel", "Simulate the SINR of a cellular network"},
            {"fdtd", "Simulate the electromagnetic fields of a scene"},
            {"plan", "Show how a transform would be done"},
            {"tune", "Fit the cost model to a device, and compile ahead"},
            {"bench", "Time transforms beside a copy of the same data"}}) {
        add_options(name, *app.add_subcommand(name, help), settings);
      }
    } else {
      add_options(only_command, app, settings);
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
    run(settings);
    return std::fflush(stdout) == 0 ? 0 : report("cannot write to standard output", kFailure);
  } catch (const Interrupted& interrupted) {
    std::fprintf(stderr, "%s\n", interrupted.message.c_str());
    std::raise(interrupted.signal);
    return kFailure;
  } catch (const CLI::Error& error) {
    return report(error.what(), kBadInput);
  } catch (const Error& error) {
    return report(error.what(), error.kind() == ErrorKind::invalid_input ? kBadInput : kFailure);
  } catch (const std::bad_alloc&) {
    return report("out of memory on the host", kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}

}  // namespace undula::cli

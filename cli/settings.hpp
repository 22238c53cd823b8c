#pragma once

#include <string>
#include <undula/fft.hpp>
#include <undula/ranks.hpp>
#include <vector>

namespace undula::cli {

// What the command line said. Each command reads the fields that it has options for.
struct Settings {
  std::string command;
  std::string device = "auto";
  fft::Options options;
  std::string input, output;
  std::shared_ptr<Ranks> ranks = Ranks::alone();

  std::string format, decimal, sample_rate;
  std::vector<std::string> columns;
  std::int64_t channels = 0;
  bool is_iq = false;
  std::string plot, window;
  bool is_raw = false;

  std::string config, waveform, detections, order, cfar;
  std::int64_t samples = 0, pulses = 0;
  double false_alarm_rate = 0;
  bool removes_clutter = false, drops_incomplete = false;

  std::int64_t frame = 0;
  int bits = 0;
  std::vector<int> axes;
  std::vector<std::int64_t> sizes;
  bool inverse = false;
  bool real = false;
  fft::Norm norm = fft::Norm::backward;

  std::string shape;
  std::int64_t batch = 1;
  std::string precision = "f32";
  bool in_place = false;
  bool source = false;

  double seconds = 30;
  std::vector<std::string> classes;

  bool dry_run = false;
  bool quiet = false;
  std::string pictures, memory;
  int steps_per_pass = 0;
  int traces = 1;
  bool no_checkpoint = false;
  double checkpoint_seconds = 600;
};

// Thrown to end the program as the signal would have, once all is cleaned up.
struct Interrupted {
  int signal;
  std::string message;
};

// Parses the arguments, calls `run`, and turns what it throws into a message and an exit status.
// With `only_command`, the program is that one command.
int run_program(int count, char** arguments, void (*run)(const Settings&),
                const std::string& only_command = {});

}  // namespace undula::cli

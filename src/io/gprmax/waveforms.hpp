#pragma once

#include <functional>
#include <map>

#include "io/gprmax/commands.hpp"

namespace undula::io::gprmax {

// Those of #waveform and #excitation_file, by name.
class Waveforms {
 public:
  using Function = std::function<double(double time)>;

  explicit Waveforms(double step) : step_(step) {}
  void add(const Command& command);
  void add_file(const Command& command);
  const Function& named(const Command& command, std::size_t word) const;

 private:
  void define(const Command& command, const std::string& name, Function function);

  double step_;
  std::map<std::string, Function> all_;
};

// What a transmission line holds where it meets the grid, if it goes on for ever instead.
struct IncidentWave {
  // Before each step.
  std::vector<double> voltage, current;
  // During each step, into a short.
  std::vector<double> shorted;
};

// gprMax's line has cells of sqrt(3) c dt, and is fed five cells before the grid.
IncidentWave incident_wave(const std::vector<double>& at_whole_steps,
                           const std::vector<double>& at_half_steps, double resistance);

}  // namespace undula::io::gprmax

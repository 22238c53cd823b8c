#pragma once

#include "fdtd/archive.hpp"
#include "fdtd/batch.hpp"

namespace undula::fdtd {

// Follows the energy of each run's fields, outside the absorbers.
class Energy {
 public:
  Energy(const Batch& batch, const Resident& resident, const Kernels& kernels);

  // The first step after this one at which it wants the fields.
  int64_t next_after(int64_t step) const;
  // Throws if the fields have diverged.
  void measure(const State& state, int64_t step);
  // How far, in dB, the run that has fallen least is below its peak. Zero while sources go on.
  double decay() const;
  // At the present rate of fall, or infinite.
  double steps_until(double wanted) const;

  void write(Sink& sink) const;
  void keep(Archive& archive);

 private:
  double decay_at(size_t sample) const;

  const Batch& batch_;
  const Resident& resident_;
  const Kernels& kernels_;
  double unit_, quiet_ = 0;
  int64_t groups_;
  int64_t early_interval_;
  Buffer constants_, spans_, parts_;
  std::vector<double> times_;
  std::vector<std::vector<double>> energies_;  // For each run.
  std::vector<double> peaks_;
};

}  // namespace undula::fdtd

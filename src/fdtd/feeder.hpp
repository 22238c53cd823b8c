#pragma once

#include "fdtd/archive.hpp"
#include "fdtd/batch.hpp"

namespace undula::fdtd {

// Drives a batch's sites and reads its probes, a stretch of steps at a time.
class Feeder {
 public:
  Feeder(const Batch& batch, const Kernels& kernels);

  int64_t longest_stretch() const { return longest_; }
  SiteData begin(int64_t step, int64_t steps);
  void end(int64_t steps);

  void write_probes(Sink& sink, int64_t steps) const;
  void keep(Archive& archive);

  // What it takes of the device.
  static int64_t bytes(const Lattice& lattice);

 private:
  const Batch& batch_;
  const Kernels& kernels_;
  int64_t longest_, columns_ = 0, targets_ = 0;
  std::vector<std::unique_ptr<Signal>> signals_;
  std::vector<double> peaks_;
  std::vector<Buffer> matrix_;
  Buffer drives_, captures_;
  std::optional<Buffer> values_;
  std::vector<std::array<std::vector<double>, 6>>
      series_;  // For each probe; complex if the run is.
};

}  // namespace undula::fdtd

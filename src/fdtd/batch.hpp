#pragma once

#include "fdtd/kernels.hpp"
#include "fdtd/model.hpp"
#include "fdtd/stepper.hpp"

namespace undula::fdtd {

// A number at a site, with a weight.
struct SiteEntry {
  int64_t offset;  // Within one step's drives or captures.
  int64_t column;  // Of the signals, or the probe's component.
  std::complex<double> weight;
};

// Some of a model's runs, side by side in one lattice.
class Batch {
 public:
  // The model's raster is changed for a while, and put back.
  Batch(Model& whole, int first, int count);

  const Model& model;
  int first_run, runs;
  Lattice lattice;
  std::vector<std::uint32_t> kinds;  // For each of its rows.
  // Fields are held times this power of two, which keeps them near 1.
  double scale = 1;

  std::vector<const Drive*> drives;
  std::vector<SiteEntry> drive_entries;  // In order, with real weights, for signals of peak 1.

  struct ProbeOfRun {
    const Monitor* monitor;
    int run;
    std::vector<SiteEntry> entries;
  };
  std::vector<ProbeOfRun> probes;

  int end_run() const { return first_run + runs; }
  int copy(int run, int part) const { return (run - first_run) * model.parts() + part; }
  // From the lattice's numbers to V/m or A/m.
  double unit(int component) const;
};

}  // namespace undula::fdtd

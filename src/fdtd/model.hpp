#pragma once

#include <undula/fdtd.hpp>

#include "fdtd/drives.hpp"
#include "fdtd/ports.hpp"

namespace undula::fdtd {

// A scene, checked and laid on its grid. The scene must outlive it.
class Model {
 public:
  // The options have their threads, memory and ranks. A grid that needs more memory is refused
  // before it is filled.
  Model(const Scene& scene, const Options& options, const DeviceInfo& device);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Scene& scene;
  int threads;
  Band band;
  Materials materials;
  Grid grid;
  Slab slab;
  Raster raster;

  double step = 0;
  int64_t steps = 0;  // The most.
  double decay = 0;   // In dB, or 0.
  std::vector<Drive> drives;
  std::vector<PortOnGrid> ports;
  // The excited ports' runs come first, then those of the sources.
  std::vector<std::string> run_names;
  int first_source_run = 0;
  std::vector<std::string> warnings;

  int runs() const { return static_cast<int>(run_names.size()); }
  int parts() const { return grid.is_complex() ? 2 : 1; }
  const Drive& first_drive(int run) const;
  bool is_in_run(const Monitor& monitor, int run) const {
    return !monitor.run || first_source_run + *monitor.run == run;
  }
  double cells_per_wavelength() const;

 private:
  void paint();
  void choose_step();
  Drive drive_of(const Source& source) const;
  void add_drives();
  void choose_end();
};

}  // namespace undula::fdtd

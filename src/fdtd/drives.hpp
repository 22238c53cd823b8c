#pragma once

#include <memory>

#include "fdtd/raster.hpp"

namespace undula::fdtd {

// Numbers that change with each step.
class Signal {
 public:
  virtual ~Signal() = default;
  virtual int64_t columns() const = 0;
  // For the steps in their order.
  virtual void next(int64_t step, std::span<double> values) = 0;
  // What it carries from step to step.
  virtual std::span<double> state() { return {}; }
};

// Adds weight times a column of the signal, times the medium's gain, to one component.
struct Term {
  int component;
  Index3 at;
  int64_t column;
  std::complex<double> weight;
};

// A source on the grid.
struct Drive {
  Waveform waveform;
  std::vector<Term> terms;
  std::function<std::unique_ptr<Signal>()> start;
  int run = 0;
  bool is_hard = false;       // Its terms leave out the gain.
  double delay = 0;           // Of the waveform that spectra are divided by.
  double lingers = 0;         // How long after its waveform it still drives.
  double incident_power = 0;  // Of a plane wave, per area, for an amplitude of 1.
};

// A drive with no terms, whose signal has a column for each field.
Drive plain_drive(const Waveform& waveform, double step);

// Adds a current density, in A/m^2 or V/m^2, to a plain drive.
void add_density(Drive& drive, int component, const Index3& at, std::complex<double> density,
                 double step);

Drive current_drive(const Current& current, const Waveform& waveform, const Blame& blame,
                    const Grid& grid, const Raster& raster, double step);

// Adds the resistor, or the metal of a forced voltage.
void add_load(const Voltage& voltage, const Blame& blame, const Grid& grid, Materials& materials,
              Raster& raster);
Drive voltage_drive(const Voltage& voltage, const Waveform& waveform, const Blame& blame,
                    const Grid& grid, double step);

Drive plane_wave_drive(const PlaneWave& wave, const Waveform& waveform, const Blame& blame,
                       const Grid& grid, const Raster& raster, double step);

}  // namespace undula::fdtd

#pragma once

#include "fdtd/drives.hpp"
#include "fdtd/taps.hpp"

namespace undula::fdtd {

// The weighted sum of some taps of one field: a voltage or a current.
using Meter = std::vector<WeightedTap>;

// Checks the scene's frequencies for ports.
Band port_band(const Scene& scene);
Waveform port_waveform(const Scene& scene);

// A lumped port has one meter, for its voltage. A line has kPlanes voltages, on mesh lines that
// follow one another towards the device, and then the currents between them.
class PortOnGrid {
 public:
  static constexpr int kPlanes = 4;

  // Adds a lumped port's resistor.
  PortOnGrid(const Port& port, size_t number, const Grid& grid, Materials& materials,
             Raster& raster);

  // A lumped port is driven by 1 V behind its resistor.
  Drive drive(const Waveform& waveform, double step) const;

  const Port& port;
  std::string name;
  std::vector<Meter> meters;
  std::array<double, kPlanes> planes{};  // Measured towards the device.
  double reference = 0;                  // The same.

 private:
  struct Density {
    int component;
    Index3 at;
    double value;
  };
  Voltage generator() const { return {port.box, port.axis, 1.0 * port.sign, port.impedance}; }
  void lay_lumped(Materials& materials, Raster& raster);
  void lay_line(const Raster& raster);
  void lay_microstrip(const Raster& raster);
  void lay_coaxial(const Raster& raster);
  void lay_waveguide();
  // From the meters of one cross-section, and the shape of the feed's current in it.
  void repeat(const Meter& voltage, const Meter& current, const Meter& feed);
  Meter loop_around(const Cells& nodes) const;
  Box cross_section(const Cells& nodes) const;

  const Grid& grid_;
  const Materials& materials_;
  Blame blame_;
  Cells lines_;
  std::vector<Density> feed_;
};

}  // namespace undula::fdtd

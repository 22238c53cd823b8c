#pragma once

#include "fdtd/output.hpp"

namespace undula::fdtd {

// Of one run: [port][meter][frequency]. A lumped port's current follows its voltage.
using PortSpectra = std::vector<std::vector<std::vector<Complex>>>;

// What the port that a run excites gives to the device.
std::vector<double> accepted_power(const Model& model, int run, const PortSpectra& spectra);

// Each port's voltage and current in each run, and the matrices from the excited ports' runs.
void write_ports(const Model& model, const std::vector<PortSpectra>& runs, Sink& sink);

}  // namespace undula::fdtd

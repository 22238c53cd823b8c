#pragma once

#include "fdtd/kernels.hpp"
#include "fdtd/output.hpp"
#include "fdtd/taps.hpp"

namespace undula::fdtd {

// Sums what the equivalent currents on a box radiate.
class Radiation {
 public:
  Radiation(const Model& model, const Monitor& monitor, const Kernels& kernels);

  // One pair of a surface's taps, with E and H as [frequency][point].
  void add(const WeightedTap& electric, int magnetic_component,
           const std::array<std::vector<Complex>, 2>& fields);

  // The last two are empty if the run has no port, or no plane wave.
  void write(Output& output, std::span<const double> power, std::span<const double> accepted,
             std::span<const double> incident) const;

 private:
  // The integral of each field's values times exp(i k r . direction), for each direction.
  std::array<std::vector<Complex>, 2> integrals(const Tap& tap, std::span<const Complex> values,
                                                double wave_number) const;

  struct Mirror {
    int axis;
    double place;
    bool is_electric;
  };
  const Model& model_;
  const FarField& far_;
  const Kernels& kernels_;
  double index_, impedance_;
  std::vector<double> theta_, phi_;
  std::vector<Point> directions_;
  // For each axis, the distinct parts of the directions along it, and which each direction has.
  std::array<std::vector<double>, 3> cosines_;
  std::array<std::vector<size_t>, 3> cosine_of_;
  std::vector<Mirror> mirrors_;
  // The radiation vectors of J and M:  [field][frequency][direction].
  std::array<std::vector<std::array<Complex, 3>>, 2> vectors_;
};

}  // namespace undula::fdtd

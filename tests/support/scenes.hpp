#pragma once

#include <undula/fdtd.hpp>

// Pieces of FDTD scenes, and measures of their results.
namespace undula::test {

using Complex = std::complex<double>;

// From the origin to `size`, with one kind of wall.
fdtd::Scene empty_scene(const fdtd::Point& size, double cell,
                        fdtd::Wall wall = fdtd::Wall::absorber);
// About the origin.
fdtd::Scene centred_scene(const fdtd::Point& half, double cell);

inline fdtd::Point thrice(double value) { return {value, value, value}; }
inline fdtd::Source dipole(const fdtd::Point& at, const fdtd::Point& moment,
                           const fdtd::Waveform& waveform) {
  return {fdtd::Current{{at, at}, moment}, waveform};
}

// Prints a figure, such as those that docs/fdtd.md quotes.
double noted(const std::string& what, double figure);

std::vector<double> evenly(double first, double last, int count);

Results results_of(const fdtd::Scene& scene, const Device& device = Device("cpu"),
                   const fdtd::Options& options = {});

// The largest difference over the largest magnitude of `expected`, which must not be zero.
double largest_error(const std::vector<Complex>& found, const std::vector<Complex>& expected);

// The frequency, near `guess`, of the strongest line of a probe's trace.
double resonance(const Results& results, const std::string& probe, const std::string& component,
                 double guess);

// Mie's coefficients a and b, from order 1 on. An index of 0 stands for metal.
std::vector<std::array<Complex, 2>> mie_coefficients(double size, double index);

}  // namespace undula::test

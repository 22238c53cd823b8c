#pragma once

#include <span>

#include "fdtd/materials.hpp"

namespace undula::fdtd {

void check(const Waveform& waveform, const Blame& blame);

double value_at(const Waveform& waveform, double time);

// The largest magnitude, about.
double peak_of(const Waveform& waveform);

// From when on it is below 1e-7 of that. Infinite for a sine.
double end_of(const Waveform& waveform);

// Where its spectrum is above `level` times its peak.
Band band_of(const Waveform& waveform, double level = 0.1);

// The Fourier integral over the first `steps`, sampled where electric currents are.
std::vector<std::complex<double>> spectrum_of(const Waveform& waveform, double step, int64_t steps,
                                              std::span<const double> frequencies);

// The sum of samples[i] exp(-2 pi i f (start + i interval)) interval.
std::complex<double> fourier_sum(std::span<const std::complex<double>> samples, double start,
                                 double interval, double frequency);

}  // namespace undula::fdtd

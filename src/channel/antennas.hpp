#pragma once

#include <undula/fading.hpp>

#include "channel/math/kernels.hpp"

namespace undula::channel {

void check_array(const AntennaArray& array, const char* name);

std::vector<AntennaRecord> antennas_of(const AntennaArray& array);

// An array that moves with a velocity in wavelengths a second. The spreads are left at 0.
EndRecord end_of(const AntennaArray& array, const std::array<double, 3>& velocity = {});

// Of an element, towards a direction in degrees.
double element_decibels(const AntennaArray& array, double azimuth, double zenith);

}  // namespace undula::channel

#include "channel/antennas.hpp"

#include <numeric>

#include "channel/math/element.hpp"
#include "core/error.hpp"

namespace undula::channel {

void check_array(const AntennaArray& array, const char* name) {
  require(std::min(array.rows, array.columns) > 0 && std::max(array.rows, array.columns) <= 4096 &&
              array.size() <= 4096,
          "the {}'s array has {} rows and {} columns; it must have from 1 to 4096 antennas", name,
          array.rows, array.columns);
  for (const double number :
       {array.row_spacing, array.column_spacing, array.bearing, array.downtilt, array.slant})
    require(std::abs(number) < 1e4, "the {}'s array has a spacing or an angle of {}", name, number);
}

std::vector<AntennaRecord> antennas_of(const AntennaArray& array) {
  const std::array<std::vector<double>, 4> slants{{{0}, {90}, {0, 90}, {-45, 45}}};
  const auto place = [](std::int64_t i, std::int64_t count) {
    return static_cast<double>(2 * i - count + 1) / 2;
  };
  std::vector<AntennaRecord> antennas;
  for (const double slant : slants.at(static_cast<std::size_t>(array.polarization))) {
    for (std::int64_t column = 0; column < array.columns; ++column) {
      for (std::int64_t row = 0; row < array.rows; ++row) {
        antennas.push_back({place(column, array.columns) * array.column_spacing,
                            place(row, array.rows) * array.row_spacing, std::cos(slant * kDegree),
                            std::sin(slant * kDegree)});
      }
    }
  }
  return antennas;
}

// The axes are the columns of equation 7.1-4.
EndRecord end_of(const AntennaArray& array, const std::array<double, 3>& velocity) {
  const double ca = std::cos(array.bearing), sa = std::sin(array.bearing);
  const double cb = std::cos(array.downtilt), sb = std::sin(array.downtilt);
  const double cg = std::cos(array.slant), sg = std::sin(array.slant);
  return {{{{ca * cb, sa * cb, -sb},
            {ca * sb * sg - sa * cg, sa * sb * sg + ca * cg, cb * sg},
            {ca * sb * cg + sa * sg, sa * sb * cg - ca * sg, cb * cg}}},
          velocity,
          0,
          0,
          array.is_directional ? 1.0 : 0.0};
}

double element_decibels(const AntennaArray& array, double azimuth, double zenith) {
  if (!array.is_directional) return 0;
  const double level = std::sin(zenith * kDegree);
  const std::array way{level * std::cos(azimuth * kDegree), level * std::sin(azimuth * kDegree),
                       std::cos(zenith * kDegree)};
  const EndRecord end = end_of(array);
  const auto along = [&](int axis) {
    return std::inner_product(way.begin(), way.end(), end.axes[axis].begin(), 0.0);
  };
  return sector_decibels(std::atan2(along(1), along(0)),
                         std::atan2(along(2), std::hypot(along(0), along(1))));
}

}  // namespace undula::channel

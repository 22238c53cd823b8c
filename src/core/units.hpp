#pragma once

#include <cmath>
#include <numbers>
#include <string>
#include <string_view>

namespace undula {

inline constexpr double kPi = std::numbers::pi;
inline constexpr double kLightSpeed = 299792458;
inline constexpr double kVacuumPermeability = 1.25663706212e-6;
inline constexpr double kVacuumImpedance = kVacuumPermeability * kLightSpeed;
inline constexpr double kVacuumPermittivity = 1 / (kVacuumImpedance * kLightSpeed);

inline constexpr double kDegree = kPi / 180;

// Of a ratio of powers.
inline double to_decibels(double ratio) { return 10 * std::log10(ratio); }
inline double from_decibels(double decibels) { return std::pow(10.0, decibels / 10); }

// The SI prefix that leaves a number between 1 and 1000, and what it stands for.
struct Prefix {
  std::string_view symbol;
  double factor;
};
Prefix prefix_for(double number);

// As "7.5 GHz", to four digits.
std::string with_unit(double number, std::string_view unit);

// Reads "0.794 mm" for the unit "m"; a number alone is times `bare`. Throws, naming the text, if it
// is anything else.
double parse_quantity(std::string_view text, std::string_view unit, double bare = 1);

}  // namespace undula

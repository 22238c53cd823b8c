#include "core/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/error.hpp"

namespace undula {
namespace {

// The first eleven are a thousand apart.
constexpr std::array<Prefix, 15> kPrefixes{{{"f", 1e-15},
                                            {"p", 1e-12},
                                            {"n", 1e-9},
                                            {"u", 1e-6},
                                            {"m", 1e-3},
                                            {"", 1},
                                            {"k", 1e3},
                                            {"M", 1e6},
                                            {"G", 1e9},
                                            {"T", 1e12},
                                            {"P", 1e15},
                                            {"a", 1e-18},
                                            {"c", 1e-2},
                                            {"\u00b5", 1e-6},
                                            {"\u03bc", 1e-6}}};

struct OtherUnit {
  std::string_view symbol, unit;
  double factor;
};
constexpr std::array<OtherUnit, 9> kOtherUnits{{{"m/h", "m/s", 1 / 3600.0},
                                                {"in", "m", 0.0254},
                                                {"mil", "m", 2.54e-5},
                                                {"Hz", "rad/s", 2 * kPi},
                                                {"/s", "rad/s", 1},
                                                {"Ohm", "ohm", 1},
                                                {"\u03a9", "ohm", 1},
                                                {"\u00b0", "deg", 1},
                                                {"rad", "deg", 180 / kPi}}};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

bool same_letters(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

}  // namespace

Prefix prefix_for(double number) {
  if (number == 0 || !std::isfinite(number)) return {"", 1};
  const double thousands = std::floor(std::log10(std::abs(number) * 1.00005) / 3);
  return kPrefixes[static_cast<size_t>(std::clamp(thousands + 5, 0.0, 10.0))];
}

std::string with_unit(double number, std::string_view unit) {
  const Prefix prefix = prefix_for(number);
  return fmt::format("{:.4g} {}{}", number / prefix.factor, prefix.symbol, unit);
}

double parse_quantity(std::string_view text, std::string_view unit, double bare) {
  std::string_view rest = trimmed(text);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  require(error == std::errc() && !std::isnan(number), "\"{}\" does not begin with a number", text);
  rest = trimmed(rest.substr(end - rest.data()));
  if (rest.empty()) return number * bare;
  require(!rest.starts_with(','), "\"{}\" has a comma; write decimals with a point", text);
  require(!unit.empty(), "\"{}\" should be a number without a unit", text);
  std::vector<OtherUnit> spellings{{unit, unit, 1}};
  std::ranges::copy_if(kOtherUnits, std::back_inserter(spellings),
                       [&](const auto& other) { return other.unit == unit; });
  for (const OtherUnit& spelling : spellings) {
    for (const Prefix& prefix : kPrefixes) {
      if (rest != fmt::format("{}{}", prefix.symbol, spelling.symbol)) continue;
      // Dividing by a whole power of ten rounds as the decimal fraction would.
      return spelling.factor *
             (prefix.factor < 1 ? number / std::round(1 / prefix.factor) : number * prefix.factor);
    }
  }
  for (const Prefix& prefix : kPrefixes) {
    require(!same_letters(rest, fmt::format("{}{}", prefix.symbol, unit)),
            "\"{}\" has its unit in the wrong case, which matters: m is milli and M is mega, as in "
            "mm and MHz",
            text);
  }
  fail(ErrorKind::invalid_input, "\"{}\" should be in {}, with or without an SI prefix", text,
       unit);
}

}  // namespace undula

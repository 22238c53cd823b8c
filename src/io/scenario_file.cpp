#include "io/scenario_file.hpp"

#include <fmt/format.h>

#include "channel/profiles.hpp"
#include "core/units.hpp"
#include "io/csv.hpp"
#include "io/input_file.hpp"

namespace undula::io {
namespace {

using namespace channel;

template <class Integer>
void read_count(const TomlValue& value, Integer& target, std::int64_t low, std::int64_t high) {
  if (value) target = static_cast<Integer>(value.integer(low, high));
}

template <class Enum>
void read_choice(const TomlValue& value, Enum& target, std::string_view choices) {
  if (value) target = static_cast<Enum>(value.choice(choices));
}

void read_layout(const TomlValue& table, Layout& layout) {
  table.allow(
      "environment release rings wrap_around site_distance site_height least_distance "
      "users_per_sector indoor building speed");
  read_choice(table["environment"], layout.environment, "uma umi");
  read_count(table["release"], layout.release, 16, 19);
  read_count(table["rings"], layout.rings, 0, 30);
  table["wrap_around"].read(layout.wraps_around);
  for (const auto& [key, length] : {std::pair{"site_distance", &layout.site_distance},
                                    {"site_height", &layout.site_height},
                                    {"least_distance", &layout.least_distance}}) {
    if (table[key]) table[key].read_positive(length->emplace(), "m");
  }
  read_count(table["users_per_sector"], layout.users_per_sector, 1, 1 << 24);
  table["indoor"].read(layout.indoor_share);
  table["indoor"].require(0 <= layout.indoor_share && layout.indoor_share <= 1,
                          "should be a share from 0 to 1");
  read_choice(table["building"], layout.building, "auto legacy low_loss high_loss");
  table["speed"].read(layout.speed, "m/s");
}

void read_array(const TomlValue& table, AntennaArray& array, const std::string& other_keys) {
  table.allow(
      "rows columns polarization pattern row_spacing column_spacing bearing downtilt slant " +
      other_keys);
  read_count(table["rows"], array.rows, 1, 4096);
  read_count(table["columns"], array.columns, 1, 4096);
  read_choice(table["polarization"], array.polarization, "vertical horizontal dual cross");
  read_choice(table["pattern"], array.is_directional, "omni sector");
  table["row_spacing"].read_positive(array.row_spacing, "");
  table["column_spacing"].read_positive(array.column_spacing, "");
  for (const auto& [key, angle] : {std::pair{"bearing", &array.bearing},
                                   {"downtilt", &array.downtilt},
                                   {"slant", &array.slant}}) {
    if (table[key]) *angle = table[key].quantity("deg") * kDegree;
  }
}

void read_fading(const TomlValue& table, Scenario& scenario) {
  table.allow("model delay_spread correlation");
  table["model"].read(scenario.fading);
  table["delay_spread"].read(scenario.delay_spread, "s");
  table["delay_spread"].require(0 <= scenario.delay_spread && scenario.delay_spread < 1,
                                "should be a time such as \"300 ns\"");
  if (scenario.fading != "38.901")
    blaming(table["model"], [&] { return find_profile(scenario.fading, 0); });
  const bool is_scaled = lower_case(scenario.fading).find("dl") == 1;
  table["delay_spread"].require(is_scaled || !table["delay_spread"],
                                "does not apply to {}, which has its own", scenario.fading);
  if (table["correlation"])
    scenario.correlation =
        std::array{"low", "medium", "high"}.at(table["correlation"].choice("low medium high"));
}

Taps read_taps(const TomlValue& table, const TomlSource& source) {
  table.allow("gains delays serving");
  Taps taps;
  const Array gains = source.array(table["gains"]);
  table["gains"].require(gains.shape.size() == 5 || gains.shape.size() == 6,
                         "should be [user, sector, receive antenna, transmit antenna, path], with "
                         "or without slots before that, not of shape ({})",
                         fmt::join(gains.shape, ", "));
  taps.shape[0] = 1;
  std::ranges::copy_backward(gains.shape, taps.shape.end());
  gains.for_each([&](std::complex<double> gain) { taps.gains.push_back(gain); });
  const Array delays = source.array(table["delays"]);
  const std::vector each{taps.shape[1], taps.shape[2], taps.shape[5]};
  table["delays"].require(
      !delays.is_complex && (delays.shape == each || delays.shape == std::vector{each[2]}),
      "should be real, and of shape ({}) or ({}), not ({})", fmt::join(each, ", "), each[2],
      fmt::join(delays.shape, ", "));
  delays.for_each_real([&](double delay) { taps.delays.push_back(delay); });
  const TomlValue serving = table["serving"];
  if (!serving.is_text()) {
    for (const TomlValue& sector : serving.items())
      taps.serving.push_back(sector.integer(0, each[1] - 1));
    return taps;
  }
  source.array(serving).for_each([&](std::complex<double> sector) {
    const double number = sector.real();
    serving.require(
        sector == std::floor(number) && 0 <= number && number < static_cast<double>(each[1]),
        "should hold whole numbers from 0 to {}", each[1] - 1);
    taps.serving.push_back(static_cast<std::int64_t>(number));
  });
  return taps;
}

}  // namespace

Scenario parse_scenario(std::string_view text, const TomlSource& source) {
  const TomlValue root = TomlValue::parse(text, source.file);
  root.allow("seed precision carrier layout sector user fading taps slots");
  Scenario scenario;
  read_count(root["seed"], scenario.seed, 0, (std::int64_t{1} << 53) - 1);
  read_choice(root["precision"], scenario.precision, "float32 float64");

  const TomlValue carrier = root["carrier"].allow("frequency subcarriers spacing");
  carrier["frequency"].read_positive(scenario.carrier, "Hz");
  read_count(carrier["subcarriers"], scenario.subcarriers, 1, (1 << 24) - 1);
  carrier["spacing"].read_positive(scenario.spacing, "Hz");

  const TomlValue slots = root["slots"].allow("count duration layers beta");
  read_count(slots["count"], scenario.slots, 1, 10'000'000);
  slots["duration"].read_positive(scenario.slot_duration, "s");
  slots["beta"].read_positive(scenario.beta, "");

  if (root["taps"]) {
    for (const char* unused : {"layout", "fading"})
      root[unused].require(!root[unused], "does not go with [taps], which replace it");
    root["sector"].allow("power");
    root["user"].allow("noise_figure");
    scenario.taps = read_taps(root["taps"], source);
  }
  read_layout(root["layout"], scenario.layout);
  read_array(root["sector"], scenario.sector, "power");
  read_array(root["user"], scenario.user, "noise_figure");
  if (root["sector"]["power"]) scenario.power = root["sector"]["power"].quantity("dBm");
  root["user"]["noise_figure"].read(scenario.noise_figure, "dB");
  read_fading(root["fading"], scenario);

  const std::int64_t fewest = scenario.taps
                                  ? std::min(scenario.taps->shape[3], scenario.taps->shape[4])
                                  : std::min(scenario.sector.size(), scenario.user.size());
  scenario.layers = fewest > 1 ? 2 : 1;
  read_count(slots["layers"], scenario.layers, 1, fewest);
  return scenario;
}

Scenario read_scenario(const std::filesystem::path& path) {
  return parse_scenario(read_text(path), {path.string(), path.parent_path()});
}

}  // namespace undula::io

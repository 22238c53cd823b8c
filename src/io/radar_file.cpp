#include "io/radar_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"
#include "io/csv.hpp"
#include "io/input_file.hpp"
#include "io/toml_value.hpp"

namespace undula::io {
namespace {

template <class T>
void read_count(const TomlValue& value, T& target, int64_t least = 1) {
  if (value) target = static_cast<T>(value.integer(least, 1 << 28));
}

// As "60 MHz/us".
double slope_of(const TomlValue& value) {
  const size_t slash = value.is_text() ? value.text().find('/') : std::string::npos;
  const double slope = slash == std::string::npos ? value.quantity("Hz/s") : blaming(value, [&] {
    return parse_quantity(value.text().substr(0, slash), "Hz") /
           parse_quantity("1 " + value.text().substr(slash + 1), "s");
  });
  value.require(std::isfinite(slope) && slope >= 1e3,
                "must be positive, with a unit as in \"60 MHz/us\" or else in Hz/s");
  return slope;
}

void read_radar(const TomlValue& root, RadarSetup& setup) {
  signal::Radar& radar = setup.radar;
  root["sample_rate"].read_positive(setup.reading.sample_rate, "Hz");
  root["carrier"].read_positive(radar.carrier, "Hz");
  if (root["slope"]) radar.slope = slope_of(root["slope"]);
  root["slope"].require(!root["slope"] || !root["waveform"],
                        "is of an FMCW radar, and a waveform of a pulsed one");
  root["prf"].require(!root["prf"] || !root["pulse_interval"],
                      "and pulse_interval say the same; give one");
  root["pulse_interval"].read_positive(radar.pulse_interval, "s");
  root["prf"].read_positive(radar.pulse_interval, "Hz");
  if (root["prf"]) radar.pulse_interval = 1 / radar.pulse_interval;
  root["first_range"].read(radar.first_range, "m");
  root["element_spacing"].read_positive(radar.element_spacing, "");
  read_count(root["transmitters"], radar.transmitters);
}

void read_processing(const TomlValue& root, signal::RangeDoppler& map) {
  const auto window = [](const TomlValue& value) {
    signal::Window named{lower_case(value.text())};
    blaming(value, [&] { return named.sampled(2); });
    return named;
  };
  if (root["range_window"]) map.range_window = window(root["range_window"]);
  if (root["doppler_window"]) map.doppler_window = window(root["doppler_window"]);
  read_count(root["range_size"], map.range_size);
  read_count(root["doppler_size"], map.doppler_size);
  root["remove_clutter"].read(map.removes_clutter);
}

void read_cfar(const TomlValue& table, signal::Cfar& cfar) {
  if (table["method"])
    cfar.method = static_cast<signal::Cfar::Method>(table["method"].choice("ca os"));
  table["pfa"].read_positive(cfar.false_alarm_rate, "");
  table["quantile"].read_positive(cfar.quantile, "");
  table["group"].read(cfar.groups_peaks);
  for (const size_t axis : {0, 1}) {
    if (table["guard"]) read_count(table["guard"].each_of(2)[axis], cfar.guard.at(axis), 0);
    if (table["training"])
      read_count(table["training"].each_of(2)[axis], cfar.training.at(axis), 0);
  }
}

}  // namespace

RadarSetup read_radar_setup(const std::filesystem::path& path) {
  const TomlValue root = TomlValue::parse(read_text(path), path.string());
  root.allow(
      "sample_rate carrier slope waveform pulse_interval prf first_range element_spacing "
      "transmitters "
      "format samples pulses channels order range_window doppler_window range_size doppler_size "
      "remove_clutter cfar");
  RadarSetup setup;
  read_radar(root, setup);
  if (root["waveform"]) setup.waveform = path.parent_path() / root["waveform"].text();
  root["format"].read(setup.reading.format);
  read_count(root["samples"], setup.samples);
  read_count(root["pulses"], setup.pulses);
  read_count(root["channels"], setup.reading.channels);
  for (const TomlValue& axis : root["order"].items()) setup.order += axis.text() + " ";
  read_processing(root, setup.map);
  read_cfar(root["cfar"].allow("method pfa guard training quantile group"), setup.cfar);
  return setup;
}

signal::Waveform read_waveform(const std::filesystem::path& path) {
  const Array array = open_recording(path)->read_all();
  require(std::ranges::count_if(array.shape, [](int64_t size) { return size != 1; }) <= 1 &&
              array.data.bytes() > 0,
          "{}: a waveform is one list of samples, and this has shape ({})", path.string(),
          fmt::join(array.shape, ", "));
  signal::Waveform waveform;
  array.for_each([&](std::complex<double> sample) { waveform.push_back(sample); });
  return waveform;
}

}  // namespace undula::io

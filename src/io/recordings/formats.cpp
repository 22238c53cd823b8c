#include "io/recordings/formats.hpp"

#include <map>

#include "core/error.hpp"
#include "core/units.hpp"
#include "io/csv.hpp"
#include "io/recordings/binary.hpp"

namespace undula::io {
namespace {

std::string format_named(const std::string& name) {
  static const std::map<std::string, std::string> kFormats{
      {"npy", "npy"},          {"wav", "wav"},         {"png", "png"},     {"csv", "csv"},
      {"tsv", "csv"},          {"txt", "csv"},         {"sigmf", "sigmf"}, {"sigmf-meta", "sigmf"},
      {"sigmf-data", "sigmf"}, {"dca1000", "dca1000"}, {"cfile", "cf32"},  {"fc32", "cf32"},
      {"cs16", "ci16"},        {"sc16", "ci16"},       {"cs8", "ci8"},     {"sc8", "ci8"}};
  const std::string lower = lower_case(name);
  return kFormats.contains(lower) ? kFormats.at(lower) : datatype_named(lower) ? lower : "";
}

std::unique_ptr<Recording> open_as(const std::string& format, const std::filesystem::path& path,
                                   const Reading& reading) {
  require(format == "csv" || (reading.columns.empty() && reading.decimal == 0),
          "{} is not CSV, so it has no columns or decimal mark", path.string());
  if (format == "npy") return open_npy(path);
  if (format == "sigmf") return open_sigmf(path);
  if (format == "wav") return open_wav(path);
  if (format == "png") return open_image(path);
  return format == "csv"
             ? open_columns(path, reading)
             : open_raw(path, format,
                        std::max<int64_t>(1, reading.channels) * (reading.is_iq ? 2 : 1));
}

}  // namespace

std::string format_of(const std::filesystem::path& path) {
  return path.has_extension() ? format_named(path.extension().string().substr(1)) : "";
}

std::unique_ptr<Recording> open_recording(std::filesystem::path path, const Reading& reading) {
  if (path == "-") path = "/dev/stdin";
  std::string format = reading.format.empty() ? format_of(path) : format_named(reading.format);
  constexpr auto kChoices =
      "npy, sigmf, wav, png, csv, dca1000, or a type of raw samples such as cf32, ci16, ci8, cu8 "
      "or rf32";
  require(!format.empty() || reading.format.empty(), "there is no format \"{}\"; use {}",
          reading.format, kChoices);
  if (format.empty() && (!path.has_extension() || path.extension() == ".npz")) format = "npy";
  require(!format.empty(), "{}: its name does not tell its format; give --format {}", path.string(),
          kChoices);
  std::unique_ptr<Recording> recording = open_as(format, path, reading);
  if (recording->name.empty()) recording->name = path.string();
  if (reading.is_iq) recording->pair_up();
  const bool is_series = recording->kind == Recording::Kind::series;
  require(!is_series || reading.channels == 0 || reading.channels == recording->shape[1],
          "{} has {} channels, not {}", path.string(), is_series ? recording->shape[1] : 0,
          reading.channels);
  const double own = recording->sample_rate;
  require(own == 0 || reading.sample_rate == 0 || std::abs(own / reading.sample_rate - 1) < 0.01,
          "{} is sampled at {}, not at {}", path.string(), with_unit(own, "Hz"),
          with_unit(reading.sample_rate, "Hz"));
  if (own == 0) recording->sample_rate = reading.sample_rate;
  return recording;
}

}  // namespace undula::io

// The Signal Metadata Format, version 1.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/csv.hpp"
#include "io/input_file.hpp"
#include "io/recordings/binary.hpp"
#include "io/recordings/formats.hpp"

namespace undula::io {
namespace {

using nlohmann::json;

double number_in(const json& object, const char* key, double usual) {
  if (!object.contains(key) || object[key].is_null()) return usual;
  require(object[key].is_number(), "{} must be a number", key);
  return object[key].get<double>();
}

int64_t count_in(const json& object, const char* key, int64_t usual = 0) {
  const double value = number_in(object, key, static_cast<double>(usual));
  require(0 <= value && value < 0x1p46 && value == std::floor(value), "{} cannot be {}", key,
          value);
  return static_cast<int64_t>(value);
}

struct Metadata {
  explicit Metadata(const std::string& text) try {
    const json root =
        json::parse(text, [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
          require(depth <= 64, "it is nested more than 64 deep");
          return true;
        });
    require(root.contains("global") && root["global"].contains("core:datatype"),
            "it has no core:datatype under \"global\"");
    const json& global = root["global"];
    const auto datatype = global["core:datatype"].get<std::string>();
    const auto named = datatype_named(lower_case(datatype));
    require(named.has_value(), "\"{}\" is not one of SigMF's datatypes", datatype.substr(0, 40));
    type = *named;
    const double full_scale = std::ldexp(1, 8 * type.real_bytes - 1);
    if (type.kind != 'f') type.scale = 1 / full_scale;
    if (type.kind == 'u') type.middle = full_scale;
    require(!global.value("core:metadata_only", false), "it is marked as having no samples");
    dataset = global.value("core:dataset", "");
    require(!dataset.contains('/'), "core:dataset must name a file in the same folder");
    channels = count_in(global, "core:num_channels", 1);
    trailing_bytes = count_in(global, "core:trailing_bytes");
    sample_rate = number_in(global, "core:sample_rate", 0);
    require(sample_rate >= 0, "core:sample_rate cannot be {}", sample_rate);
    read_segments(root, count_in(global, "core:offset"));
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    fail(ErrorKind::invalid_input, "it is not SigMF's JSON:{}",
         message.substr(message.find(']') + 1, 200));
  }

  // Indices count from the offset, though some writers count from 0 all the same.
  void read_segments(const json& root, int64_t offset) {
    const auto start_of = [&](const json& segment) {
      const int64_t start = count_in(segment, "core:sample_start");
      return start >= offset ? start - offset : start;
    };
    for (const json& capture : root.value("captures", json::array())) {
      const int64_t start = start_of(capture);
      require(gaps.empty() || gaps.back().sample <= start, "the captures are out of order");
      const double frequency = number_in(capture, "core:frequency", centre);
      centre = gaps.empty() || frequency == centre ? frequency : 0;
      gaps.push_back({start, count_in(capture, "core:header_bytes")});
      reach = std::max(reach, start + 1);
    }
    for (const json& note : root.value("annotations", json::array()))
      reach = std::max(reach, start_of(note) + count_in(note, "core:sample_count"));
  }

  NumberType type{};
  std::string dataset;
  int64_t channels = 1, trailing_bytes = 0;
  int64_t reach = 0;  // How many samples it speaks of.
  double sample_rate = 0, centre = 0;
  std::deque<BinarySeries::Gap> gaps;
};

}  // namespace

std::unique_ptr<Recording> open_sigmf(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  require(ending != ".sigmf" || !std::filesystem::is_regular_file(path),
          "{} is an archive; unpack it with `tar xf`, and give its .sigmf-meta file",
          path.string());
  const auto sibling = [&](const std::string& wanted) {
    if (ending == wanted) return path;
    return ending.starts_with(".sigmf") ? std::filesystem::path(path).replace_extension(wanted)
                                        : std::filesystem::path(path.string() + wanted);
  };
  const std::filesystem::path described = sibling(".sigmf-meta");
  const std::string text = read_text(described, 64 << 20);
  const Metadata meta = naming(described.string(), [&] { return Metadata(text); });
  const std::filesystem::path data =
      meta.dataset.empty() ? sibling(".sigmf-data") : described.parent_path() / meta.dataset;
  std::ifstream file = open_input(data);
  return naming(data.string(), [&] {
    auto series = std::make_unique<BinarySeries>(std::move(file), data, meta.type, meta.channels,
                                                 meta.gaps, meta.trailing_bytes);
    require(series->shape[0] >= meta.reach || series->shape[0] == Recording::kUnknown,
            "its metadata disagrees with its size: it speaks of {} samples, and there are {}",
            meta.reach, series->shape[0]);
    series->sample_rate = meta.sample_rate;
    series->centre_frequency = meta.centre;
    return series;
  });
}

}  // namespace undula::io

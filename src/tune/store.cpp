#include "tune/store.hpp"

#include <nlohmann/json.hpp>

#include "runtime/driver.hpp"

namespace undula::tune {
namespace {

constexpr int kFormatVersion = 1;

std::string key(const DeviceInfo& device, std::string_view subject) {
  return runtime::signature(device).append("\n").append(subject).append("\n");
}

}  // namespace

std::optional<nlohmann::json> load_result(runtime::Shelf shelf, const DeviceInfo& device,
                                          std::string_view subject) {
  const auto text = runtime::cache_read(shelf, key(device, subject));
  if (!text) return std::nullopt;
  auto entry = nlohmann::json::parse(*text, nullptr, false);
  if (!entry.is_object() || entry["version"] != kFormatVersion) return std::nullopt;
  return std::optional<nlohmann::json>(std::in_place, std::move(entry["result"]));
}

bool save_result(runtime::Shelf shelf, const DeviceInfo& device, std::string_view subject,
                 const nlohmann::json& result) {
  const nlohmann::json entry{{"version", kFormatVersion}, {"result", result}};
  return runtime::cache_write(shelf, key(device, subject), entry.dump());
}

}  // namespace undula::tune

#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>
#include <undula/device.hpp>

#include "runtime/disk_cache.hpp"

// Results of tuning, kept in the disk cache as JSON with a format version, for one device.
namespace undula::tune {

std::optional<nlohmann::json> load_result(runtime::Shelf shelf, const DeviceInfo& device,
                                          std::string_view subject);

// Returns whether the cache took it.
bool save_result(runtime::Shelf shelf, const DeviceInfo& device, std::string_view subject,
                 const nlohmann::json& result);

}  // namespace undula::tune

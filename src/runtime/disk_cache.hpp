#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// A folder of values filed by key, shared between processes. It can only ever save time: an entry
// that is damaged reads as missing, and a write that fails is reported to no one but the caller.
namespace undula::runtime {

enum class Shelf { kernels, plans, models };

// UNDULA_CACHE_DIR, or undula/ in the user's cache folder. Empty if there is no such place.
std::filesystem::path cache_directory();

std::optional<std::string> cache_read(Shelf shelf, std::string_view key);
bool cache_write(Shelf shelf, std::string_view key, std::string_view value);

// Removes the entries that have gone unused for longest, until the shelf holds at most `bytes`.
void cache_trim(Shelf shelf, std::uintmax_t bytes);

}  // namespace undula::runtime

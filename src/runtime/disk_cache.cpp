#include "runtime/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "core/atomic_file.hpp"
#include "core/error.hpp"
#include "core/fingerprint.hpp"

namespace undula::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMebibyte = 1 << 20;
constexpr std::uintmax_t kLargestEntry = 64 * kMebibyte;
constexpr std::uintmax_t kDiskBlock = 4096;  // What even the smallest file takes.
constexpr int kWritesBetweenTrims = 256;

struct ShelfRules {
  const char* folder;
  std::uintmax_t capacity;
};
constexpr std::array<ShelfRules, 3> kShelves{
    {{"kernels", 512 * kMebibyte}, {"plans", 64 * kMebibyte}, {"models", 16 * kMebibyte}}};

// An entry is this line, then the whole key, then the value.
std::string header(std::string_view key, std::string_view value) {
  return fmt::format("undula cache 1 {:016x} {:016x}\n", key.size(), fingerprint(value));
}

// Entries hold code that will run, so a folder that others can write to is not used.
std::optional<fs::path> private_folder(Shelf shelf, bool create) {
  const fs::path root = cache_directory();
  if (root.empty()) return std::nullopt;
  fs::path folder = root / kShelves.at(static_cast<size_t>(shelf)).folder;
  if (create) {
    std::error_code ignored;
    fs::create_directories(root, ignored);
    mkdir(folder.c_str(), S_IRWXU);
  }
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return std::nullopt;
  }
  return folder;
}

std::string file_name(std::string_view key) {
  return fmt::format("{:016x}.undula", fingerprint(key));
}

}  // namespace

fs::path cache_directory() {
  for (const auto& [variable, below] : {std::pair{"UNDULA_CACHE_DIR", ""},
                                        {"XDG_CACHE_HOME", "undula"},
                                        {"HOME", ".cache/undula"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / below;
  }
  return {};
}

std::optional<std::string> cache_read(Shelf shelf, std::string_view key) {
  const auto folder = private_folder(shelf, false);
  if (!folder) return std::nullopt;
  const fs::path path = *folder / file_name(key);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const auto size = static_cast<std::uintmax_t>(file.tellg());
  const size_t start = header({}, {}).size() + key.size();
  if (!file || size < start || size > kLargestEntry) return std::nullopt;
  std::string entry(size, '\0');
  file.seekg(0).read(entry.data(), static_cast<std::streamsize>(size));
  std::string value = entry.substr(start);
  if (!entry.starts_with(header(key, value).append(key))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return value;
}

bool cache_write(Shelf shelf, std::string_view key, std::string_view value) {
  const auto folder = private_folder(shelf, true);
  if (!folder) return false;
  try {
    write_file(*folder / file_name(key), {header(key, value), key, value}, Durability::rebuildable);
  } catch (const Error&) {
    return false;
  }
  static std::array<std::atomic<int>, kShelves.size()> writes;
  const auto position = static_cast<size_t>(shelf);
  if (writes.at(position)++ % kWritesBetweenTrims == 0) {
    cache_trim(shelf, kShelves.at(position).capacity);
  }
  return true;
}

void cache_trim(Shelf shelf, std::uintmax_t bytes) {
  const auto folder = private_folder(shelf, false);
  if (!folder) return;
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator it(*folder, error), end; !error && it != end; it.increment(error)) {
    // Only our own files go: entries, and what a killed writer left behind.
    const fs::path& path = it->path();
    if (path.extension() != ".undula" && !path.filename().string().starts_with(".undula-"))
      continue;
    std::error_code gone;
    const std::uintmax_t size = it->file_size(gone);
    if (!gone) entries.emplace_back(it->last_write_time(gone), size, path);
  }
  std::sort(entries.begin(), entries.end(), std::greater{});
  std::uintmax_t total = 0;
  for (const auto& [time, size, path] : entries) {
    total += std::max(size, kDiskBlock);
    if (total > bytes) fs::remove(path, error);
  }
}

}  // namespace undula::runtime

#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace undula {

enum class Durability {
  rebuildable,  // A power cut may damage the file; its reader checks for that.
  synced,       // The bytes reach the disk before the name does.
};

// Writes `parts` to `path`, which appears whole or not at all. A file that is already there keeps
// its permissions, and a link keeps pointing to it. Pipes and devices are written directly.
void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                Durability durability = Durability::synced);

}  // namespace undula

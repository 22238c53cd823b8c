#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/error.hpp"

namespace undula::io {

inline std::ifstream open_input(const std::filesystem::path& path) {
  std::error_code ignored;
  require(!std::filesystem::is_directory(path, ignored), "cannot read {}: it is a folder",
          path.string());
  std::ifstream file(path, std::ios::binary);
  const int cause = errno;
  require(file.is_open(), "cannot read {}: {}", path.string(),
          std::generic_category().message(cause));
  return file;
}

// The whole of a file of up to `most` bytes.
std::string read_bytes(const std::filesystem::path& path, std::size_t most);

// UTF-8 text, without its byte-order mark.
std::string read_text(const std::filesystem::path& path, std::size_t most = 16 << 20);

}  // namespace undula::io

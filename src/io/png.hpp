#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace undula::io {

// Grey or RGB, with or without alpha, row by row. The values are the file's own, without gamma.
struct Image {
  std::int64_t width, height;
  int channels, bits;               // 8 or 16.
  std::vector<std::uint8_t> bytes;  // The high one first.
};

Image read_png(const std::filesystem::path& path);
void write_png(const std::filesystem::path& path, const Image& image);

}  // namespace undula::io

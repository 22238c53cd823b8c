#include "io/input_file.hpp"

#include <array>

namespace undula::io {

std::string read_bytes(const std::filesystem::path& path, std::size_t most) {
  std::ifstream file = open_input(path);
  std::string bytes;
  for (std::array<char, 1 << 16> piece; file;) {
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
    require(bytes.size() <= most, "{} is past the limit of {} MiB", path.string(), most >> 20);
  }
  return bytes;
}

std::string read_text(const std::filesystem::path& path, std::size_t most) {
  std::string text = read_bytes(path, most);
  require(!text.contains('\0'), "{} is not UTF-8 text; save it in UTF-8", path.string());
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

}  // namespace undula::io

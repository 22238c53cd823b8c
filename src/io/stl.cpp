#include "io/stl.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "io/csv.hpp"
#include "io/input_file.hpp"

namespace undula::io {
namespace {

constexpr size_t kHeader = 84;
constexpr size_t kRecord = 50;

fdtd::Surface from_binary(std::string_view bytes) {
  fdtd::Surface surface;
  for (size_t at = kHeader; at + kRecord <= bytes.size(); at += kRecord) {
    std::array<std::array<float, 3>, 4> numbers;  // The normal comes first.
    std::memcpy(numbers.data(), &bytes[at], sizeof numbers);
    auto& triangle = surface.triangles.emplace_back();
    for (int k = 0; k < 3; ++k) std::ranges::copy(numbers[k + 1], triangle[k].begin());
  }
  return surface;
}

fdtd::Surface from_text(std::string_view text, const std::string& file) {
  size_t at = 0;
  const auto line = [&] { return 1 + std::count(text.begin(), text.begin() + at, '\n'); };
  const auto word = [&] {
    const size_t first = std::min(text.find_first_not_of(" \t\r\n", at), text.size());
    at = std::min(text.find_first_of(" \t\r\n", first), text.size());
    return text.substr(first, at - first);
  };
  fdtd::Surface surface;
  std::vector<fdtd::Point> corners;
  bool is_ended = false;
  for (std::string key; !(key = lower_case(std::string(word()))).empty();) {
    is_ended = key == "endsolid";
    if (key.ends_with("solid")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());  // A name may follow.
    } else if (key == "vertex") {
      for (double& part : corners.emplace_back()) {
        std::string_view number = word();
        if (number.starts_with('+')) number.remove_prefix(1);
        const auto [end, error] = std::from_chars(number.begin(), number.end(), part);
        if (error != std::errc() || end != number.end())
          require(false, "{}:{}: \"{}\" is not a number", file, line(), number.substr(0, 40));
      }
    } else if (key == "endloop") {
      if (corners.size() != 3)
        require(false, "{}:{}: a facet has {} corners, not 3", file, line(), corners.size());
      surface.triangles.push_back({corners[0], corners[1], corners[2]});
      corners.clear();
    }
  }
  require(is_ended, "{} is cut short, or is no STL file: it does not end with \"endsolid\"", file);
  return surface;
}

}  // namespace

// Binary files may begin with "solid" too, so it is their size that tells.
fdtd::Surface read_stl(const std::filesystem::path& path) {
  const std::string bytes = read_bytes(path, size_t{2} << 30);
  std::uint32_t count = 0;
  if (bytes.size() >= kHeader) std::memcpy(&count, &bytes[kHeader - 4], sizeof count);
  if (bytes.size() == kHeader + kRecord * count) return from_binary(bytes);
  require(
      !bytes.contains('\0'),
      "{} is cut short, or is no STL file: its header counts {} triangles, and it has room for {}",
      path.string(), count, (std::max(bytes.size(), kHeader) - kHeader) / kRecord);
  return from_text(bytes, path.string());
}

}  // namespace undula::io

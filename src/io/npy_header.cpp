#include "io/npy_header.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLongestHeader = 65536;

std::string read_exactly(std::istream& stream, size_t count) {
  std::string bytes(count, '\0');
  stream.read(bytes.data(), static_cast<std::streamsize>(count));
  require(static_cast<size_t>(stream.gcount()) == count, "the file is truncated inside its header");
  return bytes;
}

// The header is a Python dictionary of a string, a truth value and a tuple of integers.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string> keys;
    expect("{");
    while (!accept("}")) {
      const std::string key = string();
      expect(":");
      if (key == "descr") {
        require(!accept("["), "it holds records with named fields, not plain numbers");
        header.type = string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else {
        check(key == "shape");
        header.shape = tuple();
      }
      check(keys.insert(key).second);
      accept(",");
    }
    check(keys.size() == 3);
    return header;
  }

 private:
  static void check(bool is_sound) { require(is_sound, "its .npy header is damaged"); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) { check(accept(token)); }

  std::string string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const size_t end = rest_.find(quote);
    check(end != std::string_view::npos);
    std::string text(rest_.substr(0, end));
    for (const char letter : text) check(letter >= ' ' && letter <= '~');
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::vector<int64_t> tuple() {
    std::vector<int64_t> sizes;
    expect("(");
    while (!accept(")")) {
      int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      check(error == std::errc{} && size >= 0);
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's mark of a long integer.
      check(accept(",") || rest_.starts_with(")"));
      sizes.push_back(size);
    }
    return sizes;
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(std::istream& stream) {
  std::string magic(kMagic.size(), '\0');
  stream.read(magic.data(), std::ssize(magic));
  require(stream.gcount() > 0, "the file is empty");
  require(!magic.starts_with("PK"), "this is a zip archive such as .npz; take one .npy out of it");
  require(magic == kMagic, "this is not a .npy file");
  const int version = static_cast<unsigned char>(read_exactly(stream, 2)[0]);
  require(1 <= version && version <= 3, "version {} of the .npy format is not known", version);
  size_t length = 0;
  for (int shift = 0; const char byte : read_exactly(stream, version == 1 ? 2 : 4)) {
    length |= size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  require(length <= kLongestHeader, "its header of {} bytes is past the limit of {}", length,
          kLongestHeader);
  return Parser(read_exactly(stream, length)).parse();
}

std::string format_npy_header(const NpyHeader& header, size_t least_bytes) {
  constexpr int64_t kPreamble = 10;
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", header.type,
                  header.fortran_order ? "True" : "False", fmt::join(header.shape, ", "),
                  header.shape.size() == 1 ? "," : "");
  const int64_t length =
      round_up(std::max<int64_t>(kPreamble + std::ssize(text) + 1, least_bytes), 64) - kPreamble;
  text.resize(length - 1, ' ');
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(length % 256) +
         static_cast<char>(length / 256) + text + '\n';
}

}  // namespace undula::io

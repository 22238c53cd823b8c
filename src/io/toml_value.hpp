#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace undula::io {

// A value in a TOML document, or the place where one is missing. Its errors say where that is.
class TomlValue {
 public:
  // Without a name for the file, errors name keys in place of lines.
  static TomlValue parse(std::string_view text, const std::string& file);

  explicit operator bool() const { return node_ != nullptr; }
  bool is_list() const;
  bool is_table() const;
  bool is_text() const;

  // Refuses a table that has other keys than these, which are apart by spaces.
  const TomlValue& allow(std::string_view keys) const;
  TomlValue operator[](std::string_view key) const;
  std::vector<std::pair<std::string, TomlValue>> entries() const;
  // Nothing if it is missing; itself if it is no list.
  std::vector<TomlValue> items() const;
  // Those of a list of `count`, or as many times the one value.
  std::vector<TomlValue> each_of(std::size_t count) const;

  std::string text() const;
  bool truth() const;
  std::int64_t integer(std::int64_t low, std::int64_t high) const;
  // A number, which is times `bare`, or text with a unit.
  double quantity(std::string_view unit = {}, double bare = 1) const;
  // The place of its text among these, whatever its case.
  int choice(std::string_view choices) const;

  // These leave the target as it is if the value is missing.
  void read(double& target, std::string_view unit = {}, double bare = 1) const {
    target = *this ? quantity(unit, bare) : target;
  }
  void read_positive(double& target, std::string_view unit) const {
    read(target, unit);
    require(!*this || (std::isfinite(target) && target > 0), "should be positive");
  }
  void read(bool& target) const { target = *this ? truth() : target; }
  void read(std::string& target) const { target = *this ? text() : target; }

  // As "patch.toml:14".
  std::string origin() const;

  template <class... Args>
  void require(bool condition, fmt::format_string<Args...> message, Args&&... args) const {
    if (!condition) refuse(fmt::format(message, std::forward<Args>(args)...));
  }
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  struct Document;
  TomlValue child(const void* node, const std::string& step) const;
  void require_present(bool has_type, std::string_view wanted) const;

  std::shared_ptr<const Document> document_;
  const void* node_ = nullptr;
  std::string path_;
  std::uint32_t line_ = 1;
};

// Gives what is thrown the value's place.
template <class Work>
auto blaming(const TomlValue& value, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_input) throw;
    value.refuse(fmt::format("is unusable: {}", error.what()));
  }
}

}  // namespace undula::io

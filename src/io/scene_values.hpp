#pragma once

#include <optional>

#include "io/scene_file.hpp"
#include "io/toml_value.hpp"

namespace undula::io {

// Reads the kinds of value that a scene file is made of.
class SceneValues {
 public:
  SceneValues(const TomlValue& root, const TomlSource& source);

  double length(const TomlValue& value) const { return value.quantity("m", unit_); }
  fdtd::Point point(const TomlValue& value) const { return triple(value, "m", unit_); }
  // From the keys `from` and `to`, or `center` and `size`.
  fdtd::Box box(const TomlValue& table) const;
  std::optional<fdtd::Box> box_if_any(const TomlValue& table) const;
  // A list of values and of ranges:  { from, to, count } or { from, to, step }.
  std::vector<double> series(const TomlValue& value, std::string_view unit) const;
  // A real array of this rank.
  Array array(const TomlValue& file, std::size_t rank) const;
  std::filesystem::path path(const TomlValue& file) const { return source_.folder / file.text(); }
  double unit() const { return unit_; }

  static fdtd::Point triple(const TomlValue& value, std::string_view unit = {}, double bare = 1);
  // "x", "-y" or "+z", as an axis and a sign.
  static std::pair<int, int> way(const TomlValue& value);
  static int axis(const TomlValue& value) { return value.choice("x y z"); }
  // A way, or three numbers.
  static fdtd::Point vector(const TomlValue& value);

 private:
  const TomlSource& source_;
  double unit_ = 1;
};

}  // namespace undula::io

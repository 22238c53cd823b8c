#include "io/scene_values.hpp"

#include <cmath>

#include "core/units.hpp"

namespace undula::io {

SceneValues::SceneValues(const TomlValue& root, const TomlSource& source) : source_(source) {
  if (const TomlValue unit = root["unit"])
    unit_ = blaming(unit, [name = unit.text()] { return parse_quantity("1 " + name, "m"); });
}

fdtd::Point SceneValues::triple(const TomlValue& value, std::string_view unit, double bare) {
  const std::vector<TomlValue> parts = value.each_of(3);
  return {parts[0].quantity(unit, bare), parts[1].quantity(unit, bare),
          parts[2].quantity(unit, bare)};
}

std::pair<int, int> SceneValues::way(const TomlValue& value) {
  const int which = value.choice("x y z +x +y +z -x -y -z");
  return {which % 3, which < 6 ? 1 : -1};
}

fdtd::Point SceneValues::vector(const TomlValue& value) {
  if (value.is_list()) return triple(value);
  const auto [axis, sign] = way(value);
  fdtd::Point unit{};
  unit[axis] = sign;
  return unit;
}

fdtd::Box SceneValues::box(const TomlValue& table) const {
  if (!table["center"] && !table["size"]) return {point(table["from"]), point(table["to"])};
  table.require(!table["from"] && !table["to"],
                "should have either from and to, or center and size");
  const fdtd::Point size = point(table["size"]);
  const fdtd::Point center = table["center"] ? point(table["center"]) : fdtd::Point{};
  fdtd::Box box;
  for (int a = 0; a < 3; ++a) {
    table["size"].require(size[a] >= 0, "cannot be negative");
    box.low[a] = center[a] - size[a] / 2;
    box.high[a] = center[a] + size[a] / 2;
  }
  return box;
}

std::optional<fdtd::Box> SceneValues::box_if_any(const TomlValue& table) const {
  return table["from"] || table["to"] || table["center"] || table["size"]
             ? std::optional(box(table))
             : std::nullopt;
}

std::vector<double> SceneValues::series(const TomlValue& value, std::string_view unit) const {
  constexpr std::int64_t kMost = (1 << 24) + 1;
  const double bare = unit == "m" ? unit_ : 1;
  std::vector<double> all;
  for (const TomlValue& item : value.items()) {
    if (!item.is_table()) {
      all.push_back(item.quantity(unit, bare));
      continue;
    }
    item.allow("from to count step");
    const double first = item["from"].quantity(unit, bare);
    const double last = item["to"].quantity(unit, bare);
    item.require(static_cast<bool>(item["count"]) != static_cast<bool>(item["step"]),
                 "needs either a count or a step");
    const double gaps = item["count"]
                            ? static_cast<double>(item["count"].integer(2, kMost) - 1)
                            : std::ceil((last - first) / item["step"].quantity(unit, bare) - 1e-6);
    item.require(first < last && gaps >= 1, "should rise");
    item.require(gaps + static_cast<double>(all.size()) < kMost, "comes to more than {} values",
                 kMost);
    // A range may begin where the last ended.
    const bool goes_on = !all.empty() && std::abs(all.back() - first) < 1e-9 * (last - first);
    for (std::int64_t i = goes_on ? 1 : 0; i <= static_cast<std::int64_t>(gaps); ++i)
      all.push_back(std::lerp(first, last, static_cast<double>(i) / gaps));
  }
  return all;
}

Array SceneValues::array(const TomlValue& file, std::size_t rank) const {
  Array found = source_.array(file);
  file.require(!found.is_complex && found.shape.size() == rank,
               "should be a real array with {} axes", rank);
  return found;
}

}  // namespace undula::io

#pragma once

#include <filesystem>
#include <map>

#include "io/npy.hpp"
#include "io/toml_value.hpp"

namespace undula::io {

// Where TOML text came from. An array that it names is among `arrays`, or else near `folder`.
struct TomlSource {
  std::string file{};
  std::filesystem::path folder{};
  std::map<std::string, Array> arrays{};

  Array array(const TomlValue& name) const {
    const auto given = arrays.find(name.text());
    if (given != arrays.end()) return given->second;
    return blaming(name, [&] { return read_npy(folder / name.text()); });
  }
};

}  // namespace undula::io

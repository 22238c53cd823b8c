#pragma once

#include <filesystem>
#include <map>
#include <undula/scene.hpp>

#include "io/npy.hpp"

// FDTD scenes in TOML: see docs/scenes.md.
namespace undula::io {

// Where a scene's text came from. A `file` that it names is among `arrays`, or else near `folder`.
struct SceneSource {
  std::string file{};
  std::filesystem::path folder{};
  std::map<std::string, Array> arrays{};
};

fdtd::Scene parse_scene(std::string_view text, const SceneSource& source);

fdtd::Scene read_scene(const std::filesystem::path& path);

}  // namespace undula::io

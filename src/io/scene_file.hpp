#pragma once

#include <filesystem>
#include <undula/scene.hpp>

#include "io/toml_source.hpp"

// FDTD scenes in TOML: see docs/scenes.md.
namespace undula::io {

fdtd::Scene parse_scene(std::string_view text, const TomlSource& source);

fdtd::Scene read_scene(const std::filesystem::path& path);

}  // namespace undula::io

#pragma once

#include <filesystem>
#include <undula/scene.hpp>

namespace undula::io {

// An STL file, text or binary, in its own units.
fdtd::Surface read_stl(const std::filesystem::path& path);

}  // namespace undula::io

#pragma once

#include <undula/network.hpp>

#include "io/toml_source.hpp"

// Networks in TOML: see docs/networks.md.
namespace undula::io {

channel::Scenario parse_scenario(std::string_view text, const TomlSource& source);

channel::Scenario read_scenario(const std::filesystem::path& path);

}  // namespace undula::io

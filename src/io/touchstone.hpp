#pragma once

#include <filesystem>
#include <undula/results.hpp>

namespace undula::io {

// Writes the S-matrix of the excited ports to STEM.sNp, and all of S in dB to STEM.png. Gives the
// names of the two.
std::vector<std::filesystem::path> write_scattering(const std::filesystem::path& stem,
                                                    const Results& results);

}  // namespace undula::io

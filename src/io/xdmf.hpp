#pragma once

#include <filesystem>
#include <undula/results.hpp>

namespace undula::io {

// Follows the snapshots that go into an HDF5 file, to describe them for ParaView.
class XdmfIndex {
 public:
  void note(const Dataset& dataset);
  // One file for each monitor, beside the HDF5 file. Gives their names.
  std::vector<std::filesystem::path> write(const std::filesystem::path& hdf5) const;

 private:
  struct Film {
    std::vector<double> times;
    std::vector<std::int64_t> shape;  // Of a frame.
    std::map<std::string, int> component_bytes;
  };
  std::map<std::string, Film> films_;
};

}  // namespace undula::io

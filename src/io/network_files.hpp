#pragma once

#include <undula/results.hpp>

#include "io/hdf5.hpp"

namespace undula::io {

// The HDF5 file of a network's run, and beside it a plot of its SINR. A path that cannot be written
// is refused at the start.
class NetworkFiles {
 public:
  explicit NetworkFiles(const std::filesystem::path& output);

  // Gives the names of the files.
  std::vector<std::filesystem::path> write(const Results& results);

 private:
  std::filesystem::path output_;
  Hdf5File hdf5_;
};

// The values below which each of these shares of the numbers lie.
std::vector<double> quantiles(std::vector<double> numbers, const std::vector<double>& shares);

}  // namespace undula::io

#include "io/network_files.hpp"

#include <algorithm>
#include <cmath>

#include "io/plot.hpp"

namespace undula::io {

std::vector<double> quantiles(std::vector<double> numbers, const std::vector<double>& shares) {
  std::ranges::sort(numbers);
  std::vector<double> values;
  values.reserve(shares.size());
  for (const double share : shares)
    values.push_back(numbers[std::lround(share * static_cast<double>(numbers.size() - 1))]);
  return values;
}

NetworkFiles::NetworkFiles(const std::filesystem::path& output) : output_(output), hdf5_(output) {
  hdf5_.annotate("/", "format", "undula channel");
  hdf5_.annotate("/", "version", std::int64_t{1});
}

std::vector<std::filesystem::path> NetworkFiles::write(const Results& results) {
  // Coordinates come before what they measure.
  for (const bool has_axes : {false, true}) {
    for (const auto& entry : results.datasets) {
      if (entry.second.axes.empty() != has_axes) hdf5_.put(entry.second);
    }
  }
  hdf5_.commit();
  std::vector<double> shares;
  for (int i = 1; i < 500; ++i) shares.push_back(i / 500.0);
  LinePlot plot{"Distribution of the SINR", {"SINR", "dB"}, {"Share below"}};
  for (const auto& [name, path] :
       {std::pair{"effective", "effective_sinr"}, {"geometry", "users/geometry"}})
    plot.curves.push_back({name, quantiles(results[path].real(), shares), shares});
  const std::filesystem::path picture = beside(output_).concat(".png");
  write_plot(picture, plot);
  return {output_, picture};
}

}  // namespace undula::io

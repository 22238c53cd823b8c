#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

// Labelled pictures, as PNG.
namespace undula::io {

// An SI unit gets a prefix that suits the numbers.
struct Quantity {
  std::string name, unit{};
};

struct Curve {
  std::string name;
  std::vector<double> x, y;
};

struct LinePlot {
  std::string title;
  Quantity x, y;
  std::vector<Curve> curves{};
  double depth = 0;  // If set, what is further than this below the highest value is cut off.
};

// Values at the places x and y, which rise, row by row.
struct MapPlot {
  std::string title;
  Quantity x, y, value;
  std::vector<double> columns{}, rows{}, values{};
  std::vector<double> cover{};  // If there, how much of each place is painted over, as metal is.
  bool is_signed = false;       // Whether zero is the middle of the colours.
  double depth = 0;
  std::vector<std::array<double, 2>> marks{};  // Places to put a ring round.
};

void write_plot(const std::filesystem::path& path, const LinePlot& plot);
void write_plot(const std::filesystem::path& path, const MapPlot& plot);

}  // namespace undula::io

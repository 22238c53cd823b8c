#pragma once

#include <complex>
#include <span>
#include <undula/precision.hpp>

#include "io/plot.hpp"

namespace undula::io {

// The powers of a spectrum in dB, as curves over one axis or a map over two.
class PowerPicture {
 public:
  // For each of an array's axes: its size, and how far a step along it goes in the array and in the
  // picture, which is [row, column]. Along an axis with no step there, powers are averaged.
  struct Walk {
    std::int64_t size, in_array, in_picture;
  };
  // Which rows or columns are shown, in rising order of their places.
  struct Axis {
    Quantity quantity;
    std::int64_t first, count, step = 1;  // Indices wrap round.
    double first_place, spacing;
  };

  PowerPicture(std::int64_t rows, std::int64_t columns)
      : rows_(rows), columns_(columns), powers_(rows * columns) {}

  void add_amplitudes(const std::byte* numbers, Precision precision, std::vector<Walk> walks);
  // Of a whole picture. Each cell keeps its highest.
  void hold_powers(const std::byte* numbers, Precision precision);

  // A curve for each row.
  void write_curves(const std::filesystem::path& path, const std::string& title, const Axis& x,
                    const std::vector<std::string>& names) const;
  void write_map(const std::filesystem::path& path, const std::string& title, const Axis& x,
                 const Axis& y, std::vector<std::array<double, 2>> marks = {}) const;

 private:
  // Few enough to draw, each the highest of those that it stands for.
  std::vector<double> decibels(const Axis& x, const Axis& y) const;

  std::int64_t rows_, columns_;
  std::vector<double> powers_;
  double added_ = 0;
};

}  // namespace undula::io

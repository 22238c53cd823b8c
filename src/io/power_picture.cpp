#include "io/power_picture.hpp"

#include <algorithm>

#include "core/integers.hpp"
#include "core/units.hpp"

namespace undula::io {
namespace {

constexpr int64_t kMostPoints = 2000;

template <class T>
void add(const std::complex<T>* from, double* to, std::span<const PowerPicture::Walk> walks) {
  const auto& walk = walks.front();
  for (int64_t i = 0; i < walk.size; ++i, from += walk.in_array, to += walk.in_picture) {
    if (walks.size() > 1) {
      add(from, to, walks.subspan(1));
    } else {
      *to += static_cast<double>(from->real()) * from->real() +
             static_cast<double>(from->imag()) * from->imag();
    }
  }
}

std::vector<double> places_of(const PowerPicture::Axis& axis) {
  const int64_t each = ceil_div(axis.count, kMostPoints);
  std::vector<double> places;
  for (int64_t i = 0; i < axis.count; i += each)
    places.push_back(axis.first_place + axis.spacing * (i + (each - 1) / 2.0));
  return places;
}

}  // namespace

void PowerPicture::add_amplitudes(const std::byte* numbers, Precision precision,
                                  std::vector<Walk> walks) {
  std::ranges::sort(walks, std::greater(), &Walk::in_array);
  double count = 1;
  for (const Walk& walk : walks) count *= static_cast<double>(walk.in_picture == 0 ? walk.size : 1);
  added_ += count;
  precision == Precision::float32
      ? add(reinterpret_cast<const std::complex<float>*>(numbers), powers_.data(), walks)
      : add(reinterpret_cast<const std::complex<double>*>(numbers), powers_.data(), walks);
}

void PowerPicture::hold_powers(const std::byte* numbers, Precision precision) {
  const auto hold = [&](const auto* powers) {
    for (double& held : powers_) held = std::max<double>(held, *powers++);
  };
  precision == Precision::float32 ? hold(reinterpret_cast<const float*>(numbers))
                                  : hold(reinterpret_cast<const double*>(numbers));
  added_ = 1;
}

std::vector<double> PowerPicture::decibels(const Axis& x, const Axis& y) const {
  const int64_t width = ceil_div(x.count, kMostPoints);
  const int64_t height = ceil_div(y.count, kMostPoints);
  const int64_t columns = ceil_div(x.count, width);
  std::vector<double> values(columns * ceil_div(y.count, height));
  for (int64_t i = 0; i < y.count; ++i) {
    const double* const row = &powers_[(y.first + i * y.step + rows_) % rows_ * columns_];
    for (int64_t j = 0; j < x.count; ++j) {
      double& value = values[i / height * columns + j / width];
      value = std::max(value, row[(x.first + j * x.step + columns_) % columns_]);
    }
  }
  for (double& value : values) value = to_decibels(value / added_);
  return values;
}

void PowerPicture::write_curves(const std::filesystem::path& path, const std::string& title,
                                const Axis& x, const std::vector<std::string>& names) const {
  LinePlot plot{title, x.quantity, {"power", "dB"}, {}, 140};
  for (int64_t row = 0; row < rows_; ++row)
    plot.curves.push_back({names.at(row), places_of(x), decibels(x, {{}, row, 1, 1, 0, 0})});
  write_plot(path, plot);
}

void PowerPicture::write_map(const std::filesystem::path& path, const std::string& title,
                             const Axis& x, const Axis& y,
                             std::vector<std::array<double, 2>> marks) const {
  MapPlot plot{title,        x.quantity,   y.quantity,    {"power", "dB"},
               places_of(x), places_of(y), decibels(x, y)};
  // The colours start a little under the noise, and not at its deepest null.
  std::vector<double> sorted = plot.values;
  const auto low = sorted.begin() + std::ssize(sorted) / 10;
  std::nth_element(sorted.begin(), low, sorted.end());
  const double span = *std::max_element(low, sorted.end()) - *low;
  plot.depth = span < 120 ? span : 120;
  plot.marks = std::move(marks);
  write_plot(path, plot);
}

}  // namespace undula::io

#include "io/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <span>

#include "core/units.hpp"
#include "io/canvas.hpp"

namespace undula::io {
namespace {

constexpr int kLeft = 90;
constexpr int kTop = 40;
constexpr int kBottom = 60;
constexpr Colour kInk{30, 30, 30};

// A range of values laid over a range of pixels.
struct Scale {
  double low = std::numeric_limits<double>::infinity(), high = -low;
  double first = 0, last = 1;

  void include(std::span<const double> values) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }

  void settle(double depth = 0) {
    if (low > high) low = high = 0;
    if (depth > 0) low = std::max(low, high - depth);
    const double least = high == 0 ? 1 : 1e-3 * std::abs(high);
    if (high - low < 1e-4 * least) std::tie(low, high) = std::pair{low - least, high + least};
  }

  double share(double value) const {
    return std::isnan(value) ? 0 : std::clamp((value - low) / (high - low), 0.0, 1.0);
  }
  double pixel(double value) const { return std::lerp(first, last, share(value)); }
  double value(double pixel) const {
    return std::lerp(low, high, (pixel - first) / (last - first));
  }
};

// Ticks and a title along a line at `level`, with the numbers on the side that `side` points to.
// Grid lines go `across` pixels the other way.
void draw_axis(Canvas& canvas, const Scale& scale, const Quantity& quantity, bool upright,
               double level, int side, double across) {
  const double size = std::max(std::abs(scale.low), std::abs(scale.high));
  const bool is_si = !quantity.unit.empty() && !quantity.unit.starts_with('d') &&
                     !quantity.unit.starts_with("cycles") && !quantity.unit.contains('^');
  const Prefix prefix = is_si ? prefix_for(size / 2) : Prefix{"", 1};
  const double rough = (scale.high - scale.low) /
                       std::max(2.0, std::abs(scale.last - scale.first) / (upright ? 55 : 85));
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough / decade < 1.5   ? 1
                                : rough / decade < 3.5 ? 2
                                : rough / decade < 7.5 ? 5
                                                       : 10);
  const auto stroke = [&](double along, double from, double to, const Colour& colour) {
    upright ? canvas.line(from, along, to, along, colour, 1)
            : canvas.line(along, from, along, to, colour, 1);
  };
  for (auto i = static_cast<long>(std::ceil(scale.low / step - 1e-9));
       i * step <= scale.high + 1e-9 * step; ++i) {
    const double along = std::round(scale.pixel(i * step));
    if (across > 0) stroke(along, level, level - side * across, {225, 225, 225});
    stroke(along, level, level + 5 * side, kInk);
    const std::string number = fmt::format("{:.7g}", i * step / prefix.factor);
    upright ? canvas.text(number, level + 8 * side, along, side < 0 ? 1 : 0)
            : canvas.text(number, along, level + 17, 0.5);
  }
  const std::string title =
      quantity.unit.empty() ? quantity.name
                            : fmt::format("{} ({}{})", quantity.name, prefix.symbol, quantity.unit);
  const double middle = (scale.first + scale.last) / 2;
  upright ? canvas.text(title, level + 74 * side, middle, 0.5, true)
          : canvas.text(title, middle, level + 42, 0.5);
}

void draw_frame(Canvas& canvas, const Scale& x, const Scale& y) {
  for (const double side : {x.first, x.last}) canvas.line(side, y.first, side, y.last, kInk, 1);
  for (const double side : {y.first, y.last}) canvas.line(x.first, side, x.last, side, kInk, 1);
}

Colour colour_at(double share, bool is_signed) {
  constexpr std::array<Colour, 5> kSigned{
      {{20, 50, 130}, {90, 150, 215}, {248, 248, 248}, {230, 130, 90}, {140, 15, 30}}};
  constexpr std::array<Colour, 5> kRising{
      {{25, 20, 70}, {45, 85, 150}, {35, 150, 140}, {130, 205, 85}, {250, 235, 90}}};
  const auto& stops = is_signed ? kSigned : kRising;
  const int i = std::min(3, static_cast<int>(4 * share));
  Colour colour;
  for (int k = 0; k < 3; ++k) colour[k] = std::lerp(stops[i][k], stops[i + 1][k], 4 * share - i);
  return colour;
}

// Reaches half a cell past the first and the last place.
Scale scale_over(const std::vector<double>& places) {
  Scale scale{places.front(), places.back()};
  if (places.size() > 1)
    scale = {1.5 * places[0] - 0.5 * places[1],
             1.5 * places.back() - 0.5 * places[places.size() - 2]};
  scale.settle();
  return scale;
}

// The first and the last place that a pixel shows.
std::array<size_t, 2> shown(const std::vector<double>& places, const Scale& scale, int pixel) {
  const auto nearest = [&](double place) {
    const size_t after = std::min<size_t>(std::ranges::lower_bound(places, place) - places.begin(),
                                          places.size() - 1);
    return after > 0 && place - places[after - 1] < places[after] - place ? after - 1 : after;
  };
  const auto [first, last] =
      std::minmax({nearest(scale.value(pixel - 0.5)), nearest(scale.value(pixel + 0.5))});
  return {first, last};
}

}  // namespace

void write_plot(const std::filesystem::path& path, const LinePlot& plot) {
  constexpr int kWidth = 680;
  constexpr int kHeight = 400;
  constexpr std::array<Colour, 6> kColours{
      {{20, 90, 180}, {215, 80, 30}, {30, 140, 70}, {150, 60, 170}, {190, 150, 0}, {90, 90, 90}}};
  Scale x{.first = kLeft, .last = kLeft + kWidth};
  Scale y{.first = kTop + kHeight, .last = kTop};
  size_t letters = 0;
  for (const Curve& curve : plot.curves) {
    x.include(curve.x);
    y.include(curve.y);
    letters = std::max(letters, curve.name.size());
  }
  x.settle();
  y.settle(plot.depth);
  std::tie(y.low, y.high) =
      std::pair{std::lerp(y.low, y.high, -0.03), std::lerp(y.low, y.high, 1.03)};
  Canvas canvas(
      kLeft + kWidth + 40 + static_cast<int>(Canvas::kLetterWidth * static_cast<double>(letters)),
      kTop + kHeight + kBottom);
  draw_axis(canvas, x, plot.x, false, y.first, 1, kHeight);
  draw_axis(canvas, y, plot.y, true, x.first, -1, kWidth);
  for (size_t c = 0; c < plot.curves.size(); ++c) {
    const Curve& curve = plot.curves[c];
    const Colour& colour = kColours[c % kColours.size()];
    for (size_t i = 0; i < curve.x.size(); ++i) {
      const size_t before = i == 0 ? 0 : i - 1;
      canvas.line(x.pixel(curve.x[before]), y.pixel(curve.y[before]), x.pixel(curve.x[i]),
                  y.pixel(curve.y[i]), colour, curve.x.size() == 1 ? 5 : 1.6);
    }
    canvas.text(curve.name, x.last + 14, kTop + 10 + 20 * static_cast<double>(c), 0, false, colour);
  }
  draw_frame(canvas, x, y);
  canvas.text(plot.title, kLeft, kTop / 2.0);
  canvas.write_png(path);
}

void write_plot(const std::filesystem::path& path, const MapPlot& plot) {
  constexpr double kSide = 600;
  Scale x = scale_over(plot.columns);
  Scale y = scale_over(plot.rows);
  // Lengths keep their proportions, within reason.
  const double aspect = plot.x.unit == plot.y.unit && !plot.x.unit.empty()
                            ? std::clamp((y.high - y.low) / (x.high - x.low), 0.25, 2.5)
                            : 0.75;
  const auto width = static_cast<int>(kSide / std::max(1.0, aspect));
  const auto height = static_cast<int>(width * aspect);
  std::tie(x.first, x.last, y.first, y.last) =
      std::tuple{kLeft, kLeft + width, kTop + height, kTop};
  Scale colours{.first = y.first, .last = y.last};
  colours.include(plot.values);
  if (plot.is_signed) colours.low = -(colours.high = std::max(colours.high, -colours.low));
  colours.settle(plot.depth);
  const auto title_width =
      static_cast<int>(Canvas::kLetterWidth * static_cast<double>(plot.title.size()));
  Canvas canvas(kLeft + std::max(width + 130, title_width + 10), kTop + height + kBottom);
  for (int row = kTop; row <= kTop + height; ++row) {
    const auto rows = shown(plot.rows, y, row);
    for (int column = kLeft; column <= kLeft + width; ++column) {
      // Of several places in one pixel the strongest shows, so that no peak is lost.
      const auto columns = shown(plot.columns, x, column);
      size_t best = rows[0] * plot.columns.size() + columns[0];
      const auto strength = [&](size_t i) {
        return plot.is_signed ? std::abs(plot.values[i]) : plot.values[i];
      };
      for (size_t j = rows[0]; j <= rows[1]; ++j) {
        for (size_t i = j * plot.columns.size() + columns[0];
             i <= j * plot.columns.size() + columns[1]; ++i)
          best = strength(i) > strength(best) ? i : best;
      }
      canvas.blend(column, row, colour_at(colours.share(plot.values[best]), plot.is_signed));
      if (!plot.cover.empty())
        canvas.blend(column, row, {200, 115, 50}, std::pow(plot.cover[best], 2));
    }
    for (int column = 15; column <= 30; ++column)
      canvas.blend(kLeft + width + column, row,
                   colour_at(colours.share(colours.value(row)), plot.is_signed));
  }
  for (const auto& mark : plot.marks) {
    const auto at = [&](int corner) {
      return std::complex(x.pixel(mark[0]), y.pixel(mark[1])) + std::polar(7.0, corner * kPi / 6);
    };
    for (int i = 0; i < 12; ++i)
      canvas.line(at(i).real(), at(i).imag(), at(i + 1).real(), at(i + 1).imag(), {255, 70, 60});
  }
  draw_axis(canvas, x, plot.x, false, y.first, 1, 0);
  draw_axis(canvas, y, plot.y, true, x.first, -1, 0);
  draw_axis(canvas, colours, plot.value, true, x.last + 30, 1, 0);
  draw_frame(canvas, x, y);
  canvas.text(plot.title, kLeft, kTop / 2.0);
  canvas.write_png(path);
}

}  // namespace undula::io

#include "fdtd/grid.hpp"

#include "core/units.hpp"
#include "fdtd/lattice.hpp"

namespace undula::fdtd {

Axis::Axis(std::vector<double> all, std::array<Wall, 2> ends, std::array<int, 2> cells,
           double bloch)
    : lines(std::move(all)), walls(ends), absorbers(cells), wave_number(bloch) {
  if (is_flat()) walls = {Wall::periodic, Wall::periodic};
  double shortest = is_flat() ? 1e-7 * std::max(1e-3, std::abs(lines[0])) : length();
  for (size_t i = 1; i < lines.size(); ++i) shortest = std::min(shortest, lines[i] - lines[i - 1]);
  tolerance = 1e-5 * shortest;
  for (const int side : {0, 1}) {
    if (walls[side] != Wall::absorber) absorbers[side] = 0;
  }
  // More ghosts allow more steps for each pass, but are more to step.
  if (is_periodic()) ghosts = std::clamp<int64_t>(this->cells() / 8, 1, 3);
}

double Axis::position(int64_t i, bool half) const {
  if (is_flat()) return lines[0];
  if (half) return (position(i, false) + position(i + 1, false)) / 2;
  if (!is_periodic()) return lines[std::clamp<int64_t>(i, 0, cells())];
  const int64_t within = home(i).first;
  const int64_t periods = (i - within) / cells();
  return lines[within] + static_cast<double>(periods) * length();
}

double Axis::span(int64_t i, bool half) const {
  if (is_flat()) return 1;
  if (is_periodic()) i = home(i).first;
  return half ? position(i + 1, false) - position(i, false)
              : (position(i + 1, false) - position(i - 1, false)) / 2;
}

std::pair<int64_t, std::complex<double>> Axis::home(int64_t i) const {
  if (!is_periodic() || (0 <= i && i < cells())) return {i, 1};
  const int64_t within = (i % cells() + cells()) % cells();
  const int64_t periods = (i - within) / cells();
  return {within, std::polar(1.0, -wave_number * length() * static_cast<double>(periods))};
}

bool Axis::is_free(int64_t i, bool half) const {
  if (walls[0] == Wall::periodic) return true;
  if (half) return 0 <= i && i < cells();
  return (walls[0] == Wall::pmc ? 0 : 1) <= i && i < indices();
}

int64_t Axis::nearest_line(double place) const {
  const int64_t after =
      std::min(std::ranges::lower_bound(lines, place) - lines.begin(), std::ssize(lines) - 1);
  return after > 0 && place - lines[after - 1] < lines[after] - place - tolerance ? after - 1
                                                                                  : after;
}

std::array<Weighted, 2> Axis::stencil(double place, bool half) const {
  if (is_flat()) return {{{0, 1}, {0, 0}}};
  int64_t i = std::clamp<int64_t>(std::ranges::upper_bound(lines, place) - lines.begin() - 1, 0,
                                  cells() - 1);
  if (half && place < position(i, true)) --i;
  const auto image = [&](int64_t k) {
    if (is_periodic() || !half || (0 <= k && k < cells())) return position(k, half);
    return k < 0 ? 2 * lines.front() - position(0, true) : 2 * lines.back() - position(k - 1, true);
  };
  double share = (place - image(i)) / (image(i + 1) - image(i));
  if (std::abs(place - image(i)) <= tolerance) share = 0;
  if (std::abs(place - image(i + 1)) <= tolerance) share = 1;
  std::array<Weighted, 2> both{{{i, 1 - share}, {i + 1, share}}};
  for (const int side : {0, 1}) {
    Weighted& one = both[side];
    if (is_free(one.index, half)) continue;
    if (half) both[1 - side].weight += walls[side] == Wall::pmc ? -one.weight : one.weight;
    one = {std::clamp<int64_t>(one.index, 0, cells() - 1), 0};
  }
  for (const int side : {0, 1}) {
    if (both[side].weight == 0) both[side].index = both[1 - side].index;
  }
  return both;
}

std::vector<Weighted> Axis::overlaps(double low, double high, bool half) const {
  if (is_flat()) return {{0, 1}};
  std::vector<Weighted> all;
  for (int64_t i = std::max<int64_t>(0, nearest_line(low) - 1); i <= nearest_line(high); ++i) {
    const double from = half ? position(i, false) : position(i - 1, true);
    const double to = half ? position(i + 1, false) : position(i, true);
    const double shared = std::min(to, high) - std::max(from, low);
    if (shared > tolerance) all.push_back({i, shared});
  }
  return all;
}

// Rows are padded to whole chunks and tiles march along z, so both want a long axis.
Grid::Grid(std::array<Axis, 3> all) : axes(std::move(all)) {
  std::pair<double, int> best{std::numeric_limits<double>::infinity(), 0};
  for (rotation = 0; rotation < 3; ++rotation) {
    const Index3 size = lattice_size();
    const double waste = (1 + 24.0 / size[0]) * (1 + 4.0 / size[2]) * (size[0] < 8 ? 2 : 1);
    // The order of the scene's own axes is kept for a small loss, since arrays come in it.
    best = std::min(best, {waste * (rotation == 0 ? 1 : 1.05), rotation});
  }
  rotation = best.second;
}

Index3 Grid::lattice_size() const {
  Index3 size;
  for (int a = 0; a < 3; ++a) size[lattice_axis(a)] = axes[a].stored();
  return size;
}

Index3 Grid::strides() const {
  const Index3 size = lattice_size();
  const Index3 own{1, pitch_for(size[0]), pitch_for(size[0]) * size[1]};
  return {own[lattice_axis(0)], own[lattice_axis(1)], own[lattice_axis(2)]};
}

int64_t Grid::cell_number(const Index3& at) const {
  const Index3 steps = strides();
  int64_t number = 0;
  for (int a = 0; a < 3; ++a) number += (at[a] + axes[a].ghosts) * steps[a];
  return number;
}

Box Grid::domain() const {
  Box box;
  for (int a = 0; a < 3; ++a) {
    box.low[a] = axes[a].lines.front();
    box.high[a] = axes[a].lines.back();
  }
  return box;
}

Point Grid::position(int component, const Index3& at) const {
  Point point;
  for (int a = 0; a < 3; ++a) point[a] = axes[a].position(at[a], is_half(component, a));
  return point;
}

bool Grid::is_free(int component, const Index3& at) const {
  for (int a = 0; a < 3; ++a) {
    if (!axes[a].is_free(at[a], is_half(component, a))) return false;
  }
  return true;
}

bool Grid::is_complex() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.wave_number != 0; });
}

double Grid::longest_stable_step() const {
  double sum = 0;
  for (const Axis& axis : axes) {
    // Between two electric walls a cell apart there is no change to carry.
    if (axis.is_flat() || (axis.stored() == 1 && axis.walls[0] != Wall::pmc)) continue;
    double shortest = axis.length();
    for (int64_t i = 0; i < axis.cells(); ++i) shortest = std::min(shortest, axis.span(i, true));
    sum += 1 / (shortest * shortest);
  }
  return 1 / (kLightSpeed * std::sqrt(sum));
}

Box ordered(Box box) {
  for (int a = 0; a < 3; ++a) {
    if (box.low[a] > box.high[a]) std::swap(box.low[a], box.high[a]);
  }
  return box;
}

Box Grid::clipped(const Box& box, const Blame& blame) const {
  Box inside = ordered(box);
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = axes[a];
    double& low = inside.low[a];
    double& high = inside.high[a];
    blame.require(!std::isnan(low) && !std::isnan(high), "has a coordinate that is not a number");
    blame.require(
        low <= axis.lines.back() + axis.tolerance && high >= axis.lines.front() - axis.tolerance,
        "at {} = {} lies outside the domain, which runs from {} to {}", kAxisNames[a],
        with_unit(low > axis.lines.back() ? low : high, "m"), with_unit(axis.lines.front(), "m"),
        with_unit(axis.lines.back(), "m"));
    low = std::clamp(low, axis.lines.front(), axis.lines.back());
    high = std::clamp(high, axis.lines.front(), axis.lines.back());
    if (high - low <= axis.tolerance) high = low;
  }
  return inside;
}

Cells Grid::snapped(const Box& box) const {
  Cells lines;
  for (int a = 0; a < 3; ++a) {
    lines.low[a] = axes[a].nearest_line(box.low[a]);
    lines.high[a] = axes[a].nearest_line(box.high[a]);
  }
  return lines;
}

}  // namespace undula::fdtd

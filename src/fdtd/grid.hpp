#pragma once

#include <complex>
#include <undula/scene.hpp>

#include "fdtd/blame.hpp"
#include "fdtd/cells.hpp"
#include "fdtd/physics.hpp"

namespace undula::fdtd {

inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// Whether a component lies halfway between the mesh lines of an axis.
constexpr bool is_half(int component, int axis) {
  return (component % 3 == axis) == (component < 3);
}

// One of the four edges round a cell's face: its axis, and the cell that has it.
inline std::pair<int, Index3> edge_of_face(int normal, Index3 at, int side) {
  at[(normal + 2 - side / 2) % 3] += side % 2;
  return {(normal + 1 + side / 2) % 3, at};
}

struct Weighted {
  int64_t index;
  double weight;
};

// One axis of the mesh. Index i is line i, or with `half` the middle of the cell after it.
class Axis {
 public:
  // With one line, nothing varies along it: it has one cell, a metre long.
  Axis(std::vector<double> all, std::array<Wall, 2> ends, std::array<int, 2> cells, double bloch);

  std::vector<double> lines;
  std::array<Wall, 2> walls;
  std::array<int, 2> absorbers;  // In cells; 0 at other walls.
  double wave_number;
  int64_t ghosts = 0;  // At each end.
  double tolerance;    // Closer places are the same.

  bool is_flat() const { return lines.size() == 1; }
  bool is_periodic() const { return !is_flat() && walls[0] == Wall::periodic; }
  int64_t cells() const { return std::max<int64_t>(1, std::ssize(lines) - 1); }
  // The last line has fields of its own only at a magnetic wall.
  int64_t indices() const { return cells() + (walls[1] == Wall::pmc ? 1 : 0); }
  int64_t stored() const { return indices() + 2 * ghosts; }
  double length() const { return lines.back() - lines.front(); }

  // Between the absorbers.
  double inner_end(int side) const {
    return side == 0 ? lines[absorbers[0]] : lines[lines.size() - 1 - absorbers[1]];
  }
  bool contains(double place) const {
    return lines.front() - tolerance <= place && place <= lines.back() + tolerance;
  }
  bool is_in_absorber(double place) const {
    return place < inner_end(0) - tolerance || place > inner_end(1) + tolerance;
  }

  // These go on past the ends of a periodic axis.
  double position(int64_t i, bool half) const;
  // The length that an index stands for, which a wall cuts short.
  double span(int64_t i, bool half) const;
  // The field at i is the phase times the field at the index.
  std::pair<int64_t, std::complex<double>> home(int64_t i) const;
  // Whether a field that is there can be other than zero.
  bool is_free(int64_t i, bool half) const;

  int64_t nearest_line(double place) const;

  // Linear interpolation, with mirror images at walls. Indices may be one past a periodic end.
  std::array<Weighted, 2> stencil(double place, bool half) const;
  // The length of [low, high] that falls to each index.
  std::vector<Weighted> overlaps(double low, double high, bool half) const;
};

// The mesh, and how it lies in the lattice: its axis `rotation` is the lattice's x.
struct Grid {
  explicit Grid(std::array<Axis, 3> all);

  std::array<Axis, 3> axes;
  int rotation = 0;

  int lattice_axis(int axis) const { return (axis + 3 - rotation) % 3; }
  int lattice_component(int component) const {
    return component / 3 * 3 + lattice_axis(component % 3);
  }
  Index3 lattice_size() const;
  // How far apart, in a list of the lattice's cells, neighbours along each axis are.
  Index3 strides() const;
  int64_t cell_number(const Index3& at) const;

  Cells all() const { return {{}, {axes[0].indices(), axes[1].indices(), axes[2].indices()}}; }
  Box domain() const;
  Point position(int component, const Index3& at) const;
  bool is_free(int component, const Index3& at) const;
  bool is_complex() const;
  // In vacuum.
  double longest_stable_step() const;

  // The box with its ends in order and cut to the domain, which it must touch.
  Box clipped(const Box& box, const Blame& blame) const;
  // The nearest mesh lines, as `low` and `high`.
  Cells snapped(const Box& box) const;
};

Box ordered(Box box);
inline Point middle_of(const Box& box) {
  return {(box.low[0] + box.high[0]) / 2, (box.low[1] + box.high[1]) / 2,
          (box.low[2] + box.high[2]) / 2};
}

}  // namespace undula::fdtd

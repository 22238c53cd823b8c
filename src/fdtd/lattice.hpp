#pragma once

#include <optional>
#include <span>
#include <undula/precision.hpp>
#include <undula/ranks.hpp>
#include <vector>

#include "fdtd/cells.hpp"
#include "fdtd/physics.hpp"

// A scene as the steppers see it: cells, numbers and nothing else. It is the same for all devices.
// Everything outside it is zero, so walls are only slopes. Periodic axes have ghost cells, which
// are stepped like any others and renewed after each pass.
namespace undula::fdtd {

// What some cells have in common.
struct Summary {
  std::optional<std::uint32_t> row;  // If all have the same.
  bool has_sites = false, has_poles = false;
};

class Lattice {
 public:
  // `copies` run side by side, with the same materials and their own drives.
  Lattice(Precision precision, const Index3& size, int copies);

  Precision precision;
  Index3 size;
  int copies;
  // Fields are laid out as [copy][z][y][component][x]. Each row ends in at least one zero.
  int64_t pitch, line_stride;

  std::vector<double> lines;
  int64_t most_steps_per_pass = 1 << 20;  // What the ghost cells allow.
  std::array<int64_t, 2> halos{};         // The planes at each end that are another rank's.

  Physics physics;
  std::vector<double> table;
  // The sites have the last rows of the table, one each, and the probes the last of those.
  int64_t first_site = 0, first_probe = 0, rows = 0;
  int row_bits = 8;

  std::vector<int64_t> maps;
  std::array<int64_t, kStores> store_row_sizes{}, store_plane_sizes{};
  int64_t memory_size = 0;  // Of all the stores of one copy.

  Cells all() const { return {{}, size}; }
  int64_t plane_size() const { return 6 * pitch * size[1]; }
  int64_t row_number(int64_t y, int64_t z) const { return z * size[1] + y; }
  int64_t cell_number(const Index3& at) const { return row_number(at[1], at[2]) * pitch + at[0]; }
  int64_t sites() const { return rows - first_site; }
  int64_t probes() const { return rows - first_probe; }
  int64_t drives_per_step() const { return copies * sites() * kSiteWidth; }
  int64_t captures_per_step() const { return copies * probes() * kSiteWidth; }

  double& line(int axis, Field field, int which, int64_t i) {
    return lines[line_number(axis, field, which) * line_stride + kLineMargin + i];
  }
  int64_t map(int store, int axis, int64_t i) const {
    return maps[map_number(store, axis) * line_stride + kLineMargin + i];
  }
  int components(int store) const { return store == kPoleStore ? physics.pole_states() : 4; }

  // Takes the row of each cell, by its number, once the lines and the table are complete. Lays out
  // the stores, with planes that are alike on all ranks.
  void assign_rows(std::span<const std::uint32_t> of_cells, int threads, Ranks& ranks);

  std::span<const std::byte> packed_rows() const { return packed_rows_; }
  std::uint32_t row(int64_t cell) const;
  // May say less than is true of the cells.
  Summary summarize(const Cells& cells) const;
  // Boxes that cover the cells where a store matters.
  const std::vector<Cells>& zones(int store) const { return zones_[store]; }

 private:
  using Presence = std::array<std::vector<char>, 3>;
  bool has_poles(int64_t row) const;
  void lay_out(int store, Presence present);

  std::vector<std::byte> packed_rows_;
  Index3 brick_counts_;
  std::vector<Summary> bricks_;
  std::array<std::vector<Cells>, kStores> zones_;
};

// Of a lattice with rows of this many cells.
int64_t pitch_for(int64_t cells);

}  // namespace undula::fdtd

#pragma once

#include <array>
#include <cstdint>

namespace undula::fdtd {

// Component c of field f is component 3 f + c of a cell. Cell (i, j, k) holds Ex at (i + 1/2, j, k)
// and Hx at (i, j + 1/2, k + 1/2). A step advances H, then E.
using Field = int;
inline constexpr Field kElectric = 0;
inline constexpr Field kMagnetic = 1;

enum class Response : std::uint8_t { vacuum, lossless, lossy };

// What the materials of a grid need, and so how a row of its table of coefficients is laid out.
struct Physics {
  std::array<Response, 2> response{};
  int poles = 0;       // The most on any edge.
  int pole_order = 1;  // The numbers of state that each has.

  int width(Field field) const { return 4 * static_cast<int>(response[field]); }
  int gain_slot(Field field, int component) const {
    return (field == kMagnetic ? width(kElectric) : 0) + component;
  }
  int decay_slot(Field field, int component) const { return gain_slot(field, component) + 3; }
  // Those of pole p on component c start 2 pole_order (3 p + c) further on.
  int first_pole_slot() const { return width(kElectric) + width(kMagnetic); }
  int pole_states() const { return 3 * poles * pole_order; }
  int row_width() const { return (first_pole_slot() + 2 * pole_states() + 3) / 4 * 4; }
};

// Along each axis every cell has these coefficients for each field.
enum Line : int { kSlope, kPsiDecay, kPsiGain };

// Lines are tables of one length. They begin with a margin, and are zero outside the grid.
inline constexpr int kLineMargin = 16;
constexpr int line_number(int axis, Field field, int line) { return (axis * 3 + line) * 2 + field; }

// Beside the fields, cells remember what their absorbers (one store for each axis) and their poles
// hold. A store's components alternate in chunks along x. Its map for each axis is laid out as a
// line, with -1 where it has no cells; the three entries add up to a cell's offset.
inline constexpr int kPoleStore = 3;
inline constexpr int kStores = 4;
inline constexpr int kChunk = 16;
constexpr int map_number(int store, int axis) { return store * 3 + axis; }

// A site is a cell that is driven or probed. It has this many numbers for each step: E from 0 on,
// and H from 4.
inline constexpr int kSiteWidth = 8;

}  // namespace undula::fdtd

#pragma once

#include <string>
#include <undula/device.hpp>

#include "fdtd/lattice.hpp"

namespace undula::fdtd::gpu {

// Groups march overlapping tiles along z, several steps at a time, from one copy of the state to
// another.
struct Schedule {
  int steps = 1;  // For each pass.
  int threads = 64;
  int resident = 1;  // Groups for each unit.
  // How many planes ahead loads start. With `staged` they wait in shared memory, else in registers.
  int lookahead = 0;
  bool staged = false;
  int64_t depth = 0;  // The most planes of a tile; 0 leaves it to the model.
  int64_t width = 0;  // The same for its cells along x.
  int cells = 4;      // The most that a thread may have.
  int64_t taper =
      0;  // If set, the last layers halve down to this depth, so that all units end together.

  bool operator==(const Schedule&) const = default;
};

std::string describe(const Schedule& schedule);

inline constexpr int64_t kMostDepth = 108;
inline constexpr int kSharedRows = 256;

// What the update of a tile includes, and how it is laid on threads.
struct Variant {
  int absorbers = 0;  // A bit for each axis.
  bool poles = false;
  bool mixed = false;  // Otherwise all its cells have one row of the table.
  bool sites = false;
  int cells = 1;       // For each thread, along x.
  bool holds = false;  // Whether a thread's own E stays in registers, or is read again.

  bool uses(int store) const { return store == kPoleStore ? poles : (absorbers >> store & 1) != 0; }
  int stored_numbers(const Lattice& lattice) const;
  bool operator==(const Variant&) const = default;
};

// Where things lie in shared memory, in reals. Each array has an entry for each thread and one of
// zeros, which is what lies beyond the rim of a tile.
struct SharedLayout {
  SharedLayout(const Lattice& lattice, const Schedule& schedule, const Variant& variant);

  // What neighbours need of a field: its x and z components, and y and z of the cell at one end.
  struct Edges {
    int x, z, ends;
    int y = -1;  // For the thread itself, if it does not hold them.
  };
  std::vector<Edges> electric;  // For each time level.
  Edges magnetic;
  int magnetic_apart = 0;  // Steps take turns with a second array, unless this is zero.
  int zeroed;              // The arrays above end here.
  int z_lines, z_line_width;
  int table = -1;  // If it has few rows.
  int ring, ring_slot;
  int size;
};

// The variant with the most cells for each thread that fits the device, if any does.
std::optional<Variant> fitted(Variant variant, const Lattice& lattice, const Schedule& schedule,
                              const DeviceInfo& device);

}  // namespace undula::fdtd::gpu

#pragma once

#include "fdtd/raster.hpp"

// What lies on the mesh's edges and has no volume.
namespace undula::fdtd {

// The edges that a lumped element or port lies on: chains along its axis, side by side.
struct Gap {
  Gap(const Grid& grid, const Box& given, int along, const Blame& blame);

  struct Edge {
    Index3 at;
    double length;
    double share;  // Of the current, for its chain.
    double area;   // That the edge's current is spread over.
  };
  int axis;
  double length = 0;
  std::vector<Edge> edges;
};

void add_lumped(const Lumped& lumped, const Blame& blame, const Grid& grid, Materials& materials,
                Raster& raster);

void add_wire(const Object& object, const Grid& grid, Raster& raster);

// `later` are the solids that may cut holes in it.
void add_conducting_sheet(const Solid& sheet, int material,
                          std::span<const std::unique_ptr<Solid>> later, const Grid& grid,
                          const Materials& materials, Raster& raster);

}  // namespace undula::fdtd

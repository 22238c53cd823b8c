#include "fdtd/meshing.hpp"

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

std::vector<double> lines_along(const Scene& scene, const Materials& materials, int a,
                                const Blame& blame) {
  const Mesh& mesh = scene.mesh;
  const char name = kAxisNames[a];
  if (const auto& given = mesh.lines[a]; !given.empty()) {
    blame.require(std::ssize(given) <= kMostCellsAlongAxis, "has more than {} lines along {}",
                  kMostCellsAlongAxis, name);
    for (size_t i = 0; i < given.size(); ++i) {
      blame.require(std::isfinite(given[i]), "has a line at {} = {}", name, given[i]);
      if (i > 0 && given[i] <= given[i - 1]) {
        blame.require(false, "has lines along {} that do not rise: {} comes after {}", name,
                      with_unit(given[i], "m"), with_unit(given[i - 1], "m"));
      }
    }
    return given;
  }
  const double low = mesh.domain.low[a];
  const double high = mesh.domain.high[a];
  blame.require(std::isfinite(high - low) && low <= high, "has a domain from {} = {} to {}", name,
                with_unit(low, "m"), with_unit(high, "m"));
  if (low == high) return {low};
  if (mesh.frequency != 0) {
    blame.require_positive(mesh.frequency, "frequency");
    blame.require(mesh.cells_per_wavelength >= 4, "needs 4 cells for each wavelength or more");
    blame.require(mesh.grading >= 1.05 && mesh.grading <= 3,
                  "needs a grading from 1.05 to 3, not {}", mesh.grading);
    return automatic_lines(scene, materials, a);
  }
  blame.require(mesh.cell[a] > 0, "needs a positive cell size, a frequency, or lines along {}",
                name);
  const double cells = std::max(1.0, std::ceil((high - low) / mesh.cell[a] - 1e-6));
  blame.require(cells <= kMostCellsAlongAxis,
                "would have {:.3g} cells along {}, and the limit is {}; are the units right?",
                cells, name, kMostCellsAlongAxis);
  std::vector<double> lines(static_cast<size_t>(cells) + 1);
  for (size_t i = 0; i < lines.size(); ++i)
    lines[i] = std::lerp(low, high, static_cast<double>(i) / cells);
  return lines;
}

Axis make_axis(const Scene& scene, const Materials& materials, int a) {
  const Boundaries& boundaries = scene.boundaries;
  const Blame blame(boundaries.origin.empty() ? scene.mesh.origin : boundaries.origin,
                    "the boundary");
  const char name = kAxisNames[a];
  Axis axis(lines_along(scene, materials, a, {scene.mesh.origin, "the mesh"}), boundaries.walls[a],
            boundaries.absorber_cells[a], boundaries.bloch_vector[a]);
  blame.require((axis.walls[0] == Wall::periodic) == (axis.walls[1] == Wall::periodic),
                "along {} is periodic at one end only", name);
  blame.require(std::isfinite(axis.wave_number) && (axis.wave_number == 0 || axis.is_periodic()),
                "has a Bloch vector along {}, which needs a periodic axis of one cell or more",
                name);
  for (const int side : {0, 1})
    blame.require(axis.walls[side] != Wall::absorber || axis.absorbers[side] > 0,
                  "needs an absorber of one cell or more");
  blame.require(int64_t{axis.absorbers[0]} + axis.absorbers[1] < axis.cells(),
                "has absorbers of {} and {} cells, which fill the domain's {} along {}",
                axis.absorbers[0], axis.absorbers[1], axis.cells(), name);
  if (const auto& profile = boundaries.profile) {
    for (const Grade& grade : {profile->conductivity, profile->kappa, profile->alpha}) {
      for (const double number : {grade.least, grade.most, grade.power})
        blame.require_not_negative(number, "profile");
    }
    blame.require(std::min(profile->kappa.least, profile->kappa.most) >= 1,
                  "has a kappa below 1, which is unstable");
  }
  return axis;
}

}  // namespace

Grid make_grid(const Scene& scene, const Materials& materials) {
  Grid grid({make_axis(scene, materials, 0), make_axis(scene, materials, 1),
             make_axis(scene, materials, 2)});
  Blame(scene.mesh.origin, "the mesh")
      .require(std::isfinite(grid.longest_stable_step()), "needs a domain of two cells or more");
  return grid;
}

}  // namespace undula::fdtd

#include "support/busy_scenes.hpp"

#include <numbers>

#include "support/scenes.hpp"

namespace undula::test {

using namespace fdtd;

constexpr double kCell = 1e-3;

Scene busy_scene(Contents contents, const Point& cells, Precision precision) {
  const auto at = [&](double x, double y, double z) {
    return Point{x * cells[0] * kCell, y * cells[1] * kCell, z * cells[2] * kCell};
  };
  Scene scene =
      empty_scene(at(1, 1, 1), kCell, contents == Contents::bare ? Wall::pec : Wall::absorber);
  scene.precision = precision;
  scene.timing = {.steps = 14, .energy_interval = 12, .normalize = false};
  scene.boundaries.absorber_cells = {{{3, 2}, {2, 3}, {2, 2}}};
  const Waveform waveform{.kind = Waveform::Kind::ricker, .frequency = 6e9};
  const Waveform abrupt{.kind = Waveform::Kind::samples,
                        .samples = {1, -0.5, 0.8, 0.3, -1, 0.2, 0.6},
                        .interval = 3e-12};
  for (const Point& place : {at(0.3, 0.33, 0.3), at(0.7, 0.6, 0.4), at(0.45, 0.4, 0.72)})
    scene.sources.push_back(dipole(place, {1, -2, 3}, abrupt));
  scene.sources.push_back(
      {Current{{at(0.6, 0.5, 0.6), at(0.6, 0.5, 0.6)}, {300, 200, -100}, true}, abrupt});
  scene.monitors = {{"all", Snapshots{.components = {0, 1, 2, 3, 4, 5}}},
                    {"middle", Probe{at(0.51, 0.47, 0.55)}},
                    {"corner", Probe{at(0.97, 0.04, 0.95)}}};
  if (contents == Contents::bare) return scene;
  scene.materials.push_back({.name = "glass", .permittivity = {4, 3, 2}});
  scene.objects.push_back({Sphere{at(0.4, 0.5, 0.5), 3.3 * kCell}, "glass"});
  if (contents == Contents::smooth) {
    // A source of narrow band lets transforms take their samples between whole passes.
    for (Source& source : scene.sources) source.waveform = waveform;
    scene.monitors.push_back({"plane", Spectra{Box{at(0, 0, 0.5), at(1, 1, 0.5)}, {4e9, 6e9}}});
    scene.monitors.push_back({"flux", Flux{{at(0.3, 0.3, 0.3), at(0.7, 0.7, 0.7)}, {5e9}}});
    return scene;
  }
  if (contents == Contents::many_materials) {
    Voxels voxels{scene.mesh.domain, {45, 43, 41}};
    for (int i = 0; i < 45 * 43 * 41; ++i)
      voxels.permittivities.push_back(1 + static_cast<float>(i * 7919LL % 70001) / 30000);
    scene.objects.push_back({.shape = voxels, .smooth = false});
    return scene;
  }
  scene.materials.push_back({.name = "soil",
                             .permittivity = thrice(3),
                             .permeability = {1, 2, 1},
                             .conductivity = thrice(0.4),
                             .magnetic_conductivity = thrice(3e3),
                             .poles = {Pole::debye(5, 1e-11)}});
  if (contents == Contents::everything)
    scene.materials.back().poles.push_back(Pole::lorentz(2, 2e11, 1e10));
  scene.objects.push_back({Box{at(0, 0, 0), at(0.55, 1, 0.24)}, "soil"});
  scene.objects.push_back(
      {Sphere{at(0.8, contents == Contents::flat ? 0 : 0.3, 0.7), 1.7 * kCell}, "pec"});
  scene.sources.push_back({Current{{at(0, 0, 0.35), at(1, 1, 0.35)}, {1e5, 2e5, 0}}, abrupt});
  scene.boundaries.walls[0] = {Wall::absorber, Wall::pmc};
  scene.boundaries.walls[2] = {Wall::pmc, Wall::absorber};
  for (int i = 0; i <= static_cast<int>(cells[0]); ++i)
    scene.mesh.lines[0].push_back(kCell *
                                  (i + 0.7 * std::sin(2 * std::numbers::pi * i / cells[0])));
  if (contents == Contents::periodic)
    scene.boundaries.walls[0] = scene.boundaries.walls[2] = {Wall::periodic, Wall::periodic};
  return scene;
}

}  // namespace undula::test

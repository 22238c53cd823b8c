#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <random>
#include <undula/fdtd.hpp>

// The scenes that the FDTD benchmark times, on cells of 1 mm.
namespace undula::bench {

using Size = std::array<std::int64_t, 3>;

inline fdtd::Point share_of(const fdtd::Scene& scene, double x, double y, double z) {
  const fdtd::Point& size = scene.mesh.domain.high;
  return {x * size[0], y * size[1], z * size[2]};
}

inline fdtd::Scene driven_box(const Size& cells, std::int64_t steps) {
  fdtd::Scene scene;
  for (int a = 0; a < 3; ++a) scene.mesh.domain.high[a] = 1e-3 * static_cast<double>(cells[a]);
  scene.mesh.cell = {1e-3, 1e-3, 1e-3};
  scene.timing.steps = steps;
  const fdtd::Point place = share_of(scene, 0.2, 0.45, 0.52);
  scene.sources.push_back({fdtd::Current{{place, place}, {0, 0, 1}}, {.frequency = 10e9}});
  return scene;
}

// Metal walls, and in each cell one of 16 lossy materials at random.
inline fdtd::Scene walled_scene(const Size& cells, std::int64_t steps) {
  fdtd::Scene scene = driven_box(cells, steps);
  for (auto& ends : scene.boundaries.walls) ends = {fdtd::Wall::pec, fdtd::Wall::pec};
  fdtd::Voxels voxels{scene.mesh.domain, cells};
  for (int m = 0; m < 16; ++m) {
    const double permittivity = 1 + m / 8.0;
    const double conductivity = 1e-3 * m;
    scene.materials.push_back({.name = voxels.materials.emplace_back(fmt::format("m{}", m)),
                               .permittivity = {permittivity, permittivity, permittivity},
                               .conductivity = {conductivity, conductivity, conductivity}});
  }
  std::minstd_rand random(1);
  voxels.indices.resize(cells[0] * cells[1] * cells[2]);
  for (std::int32_t& index : voxels.indices) index = static_cast<std::int32_t>(random() >> 8 & 15);
  scene.objects.push_back({.shape = std::move(voxels), .smooth = false});
  return scene;
}

// Absorbers of 10 cells, a smoothed sphere half as wide as the domain, a dipole, four probes, and
// all six components at five frequencies on a whole plane.
inline fdtd::Scene working_scene(const Size& cells, std::int64_t steps) {
  fdtd::Scene scene = driven_box(cells, steps);
  scene.materials.push_back({.name = "glass", .permittivity = {4, 4, 4}});
  scene.objects.push_back(
      {fdtd::Sphere{share_of(scene, 0.5, 0.5, 0.5), std::ranges::min(scene.mesh.domain.high) / 4},
       "glass"});
  for (int i = 1; i <= 4; ++i)
    scene.monitors.push_back(
        {fmt::format("probe{}", i),
         fdtd::Probe{share_of(scene, 0.2 * i, 0.3 + 0.1 * i, 0.8 - 0.13 * i)}});
  const fdtd::Box plane{share_of(scene, 0, 0, 0.5), share_of(scene, 1, 1, 0.5)};
  scene.monitors.push_back({"plane", fdtd::Spectra{plane, {8e9, 9e9, 10e9, 11e9, 12e9}}});
  return scene;
}

// The same, with cells that swell and shrink by a quarter.
inline fdtd::Scene graded_scene(const Size& cells, std::int64_t steps) {
  fdtd::Scene scene = working_scene(cells, steps);
  for (int a = 0; a < 3; ++a) {
    for (std::int64_t i = 0; i <= cells[a]; ++i) {
      const double share = static_cast<double>(i) / static_cast<double>(cells[a]);
      scene.mesh.lines[a].push_back(scene.mesh.domain.high[a] *
                                    (share + 0.02 * std::sin(4 * std::numbers::pi * share)));
    }
  }
  return scene;
}

// The same as the working scene, but fed by one of two ports, and with a far-field box.
inline fdtd::Scene antenna_scene(const Size& cells, std::int64_t steps) {
  fdtd::Scene scene = working_scene(cells, steps);
  scene.sources.clear();
  for (const double x : {0.2, 0.8}) {
    const fdtd::Point low = share_of(scene, x, 0.45, 0.52);
    scene.ports.push_back(
        {.box = {low, {low[0], low[1], low[2] + 2e-3}}, .axis = 2, .excited = scene.ports.empty()});
  }
  for (int i = 0; i <= 200; ++i) scene.port_frequencies.push_back(5e9 + 5e7 * i);
  scene.monitors.push_back({"pattern", fdtd::FarField{.frequencies = {9e9, 10e9, 11e9}}});
  return scene;
}

}  // namespace undula::bench

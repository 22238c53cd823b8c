// Finds the lowest mode of a metal box of 50 x 20 x 60 mm, which is at 3.902 GHz.
#include <algorithm>
#include <cstdio>
#include <undula/undula.hpp>

int main() {
  using namespace undula::fdtd;
  Scene scene;
  scene.mesh = {.domain = {{0, 0, 0}, {0.05, 0.02, 0.06}}, .cell = {0.002, 0.002, 0.002}};
  for (auto& ends : scene.boundaries.walls) ends = {Wall::pec, Wall::pec};
  scene.timing.duration = 50e-9;
  const Point place{0.02, 0.01, 0.025};
  scene.sources.push_back({Current{{place, place}, {0, 1, 0}}, {.frequency = 4e9}});
  Spectra spectra{.box = Box{{0.03, 0.01, 0.04}, {0.03, 0.01, 0.04}}, .components = {1}};
  for (int megahertz = 3000; megahertz <= 5000; megahertz += 10)
    spectra.frequencies.push_back(1e6 * megahertz);
  scene.monitors.push_back({"inside", spectra});
  try {
    undula::Results results;
    run(scene, results);
    const auto field = results["spectra/inside/ey"].complex();
    const auto peak =
        std::ranges::max_element(field, {}, [](auto value) { return std::abs(value); });
    std::printf("The box rings at %.2f GHz\n", spectra.frequencies[peak - field.begin()] / 1e9);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

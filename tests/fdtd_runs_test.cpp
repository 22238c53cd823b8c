// Meshes, shapes, checkpoints and refusals.
#include <fmt/format.h>

#include <fstream>

#include "core/units.hpp"
#include "fdtd/meshing.hpp"
#include "fdtd/simulation.hpp"
#include "support/fixtures.hpp"
#include "support/scenes.hpp"

namespace undula::test {
namespace {

using namespace fdtd;

const Waveform kPulse{.frequency = 10e9};

Scene small_scene() {
  Scene scene = centred_scene(thrice(0.016), 1e-3);
  scene.boundaries.absorber_cells = {{{6, 6}, {6, 6}, {6, 6}}};
  scene.sources = {dipole({0, -0.004, 0.007}, {1, 0, 1}, kPulse)};
  scene.timing.steps = 300;
  return scene;
}

// The sum of the permittivity less 1 over the cells of the middle slice, in square metres.
double area_of(Object object, bool smooth = true) {
  Scene scene = small_scene();
  scene.materials = {{.name = "m", .permittivity = thrice(1.001)}};
  object.material = "m";
  object.smooth = smooth;
  scene.objects = {object};
  Results results;
  outline(scene, results);
  double area = 0;
  for (const double permittivity : results["slices/z/permittivity"].real())
    area += (permittivity - 1) / 0.001 * 1e-6;
  return area;
}

Surface octahedron(double radius) {
  Surface surface;
  Cells{{}, {2, 2, 2}}.for_each([&](const Index3& corner) {
    auto& triangle = surface.triangles.emplace_back();
    for (int a = 0; a < 3; ++a) triangle[a][a] = corner[a] == 0 ? -radius : radius;
    if ((corner[0] + corner[1] + corner[2]) % 2 == 0) std::swap(triangle[0], triangle[1]);
  });
  return surface;
}

TEST(FdtdShapes, CoverTheirAreas) {
  const auto expect_area = [](const Object& object, double area) {
    EXPECT_NEAR(area_of(object) / area, 1, 0.005) << object.shape.index();
  };
  expect_area({Box{{-3.3e-3, -2.1e-3, -1}, {4.45e-3, 5e-3, 1}}}, 7.75e-3 * 7.1e-3);
  // The slice is a cell thick.
  expect_area({Sphere{{3e-4, 1e-4, 0}, 7e-3}}, kPi * (49e-6 - 1e-6 / 12));
  expect_area({Cylinder{{-0.02, 0, -0.02}, {0.02, 0, 0.02}, 4e-3}}, kPi * 16e-6 * std::sqrt(2));
  expect_area({Prism{{{-6e-3, -5e-3}, {7e-3, -5e-3}, {0, 0}, {-6e-3, 6.5e-3}}, 2, -1, 1}},
              (13e-3 * 5e-3 + 11.5e-3 * 6e-3) / 2);
  expect_area({Prism{{{-6e-3, -5e-3}, {6e-3, -5e-3}, {0, 5e-3}}, 1, -2.2e-3, 3e-3}}, 6e-3 * 5.2e-3);
  Surface lowered = octahedron(9e-3);
  for (auto& triangle : lowered.triangles) {
    for (Point& corner : triangle) corner[2] -= 2e-3;
  }
  expect_area({lowered}, 2 * 49e-6);
  const Voxels voxels{
      {{-4.2e-3, -3e-3, -1}, {4.2e-3, 3e-3, 1}}, {3, 2, 1}, {"", "m"}, {1, 0, 1, 0, 1, 1}};
  expect_area({voxels}, 4 * 2.8e-3 * 3e-3);
  EXPECT_NEAR(area_of({Box{{-3.3e-3, -2e-3, -1}, {4.3e-3, 5e-3, 1}}}, false), 7.5e-3 * 7e-3, 1e-7);
}

TEST(FdtdShapes, LaterOnesReplaceEarlierOnesWithoutAGap) {
  Scene scene = small_scene();
  scene.materials = {{.name = "m", .permittivity = thrice(5)}};
  scene.objects = {{Sphere{{}, 5e-3}, "pec"},
                   {Box{thrice(-1), {0.3e-3, 1, 1}}, "m"},
                   {Box{{0.3e-3, -1, -1}, thrice(1)}, "m"}};
  Results results;
  outline(scene, results);
  EXPECT_THAT(results["slices/z/permittivity"].real(), testing::Each(5));
  EXPECT_THAT(results["slices/z/metal"].real(), testing::Each(0));
}

TEST(FdtdMesh, FollowsMetalAndMaterialsAndIsSmooth) {
  for (const double grading : {1.15, 1.4, 2.0}) {
    Scene scene = centred_scene(thrice(0.05), 0);
    scene.mesh.frequency = 8e9;
    scene.mesh.grading = grading;
    scene.materials = {{.name = "ceramic", .permittivity = thrice(9)}};
    scene.objects = {{Box{{-0.02, -0.02, 0}, {0.02, 0.02, 0.00137}}, "ceramic"},
                     {Box{{-0.0113, -0.0007, 0.00137}, {0.0091, 0.0004, 0.00137}}, "pec"},
                     {Prism{{{0.0102, 0}, {0.015, 0}, {0.015, 0.01}}, 2, 0.00141, 0.00141}, "pec"}};
    const Materials materials(scene.materials, {1e9, 8e9});
    const std::array<std::vector<double>, 3> wanted{
        {{-0.05, -0.02, -0.0113, 0.0091, 0.0102, 0.015, 0.05},
         {-0.0007, 0, 0.0004},
         {0, 0.00137, 0.00141}}};
    for (int a = 0; a < 3; ++a) {
      const std::vector<double> lines = automatic_lines(scene, materials, a);
      EXPECT_THAT(lines, testing::IsSupersetOf(wanted[a]));
      EXPECT_LT(lines.size(), 300);
      for (size_t i = 1; i + 1 < lines.size(); ++i) {
        const auto [small, large] = std::minmax({lines[i] - lines[i - 1], lines[i + 1] - lines[i]});
        EXPECT_LE(large / small, grading) << a << " " << lines[i];
        EXPECT_LT(large,
                  1.001 * kLightSpeed / 8e9 / 20 / (a < 2 && std::abs(lines[i]) < 0.02 ? 3 : 1));
      }
    }
  }
}

TEST(FdtdScenes, ThatCannotBeRightAreRefusedWithTheirCause) {
  const Box around{thrice(-0.009), thrice(0.009)};
  const std::vector<std::pair<std::string, std::function<void(Scene&)>>> faults{
      {"lies inside metal", [&](Scene& s) { s.objects = {{around, "pec"}}; }},
      {"lies inside metal",
       [&](Scene& s) {
         s.objects = {{around, "pec"}}, std::get<Current>(s.sources[0].kind).magnetic = true;
       }},
      {"here:3: source \"s\" at x = 13 mm lies in the absorber",
       [](Scene& s) {
         s.sources = {{Current{{{0.013}, {0.013}}, {1}}, kPulse, {}, "s", "here:3"}};
       }},
      {"outside the domain", [](Scene& s) { s.monitors = {{"p", Probe{{1}}}}; }},
      {"outside the domain", [](Scene& s) { s.objects = {{Sphere{{5}, 1}, "pec"}}; }},
      {"sheet \"feed\" at z = 800 um lies between grid planes (0 m and 1 mm)",
       [](Scene& s) { s.objects = {{Box{{0, 0, 8e-4}, {1, 1, 8e-4}}, "pec", true, "feed"}}; }},
      {"has no thickness", [](Scene& s) { s.objects = {{Box{{0, 0, 0}, {1, 1, 0}}, "air"}}; }},
      {"none of the materials", [&](Scene& s) { s.objects = {{around, "glas"}}; }},
      {"is not closed",
       [](Scene& s) { s.objects = {{Surface{{octahedron(1e-3).triangles[0]}}, "pec"}}; }},
      {"Courant number of 1.01, which is unstable", [](Scene& s) { s.timing.courant = 1.01; }},
      {"time step of 2 ps, which is unstable", [](Scene& s) { s.timing.step = 2e-12; }},
      {"permittivity of -2, which is unstable",
       [](Scene& s) { s.materials = {{.name = "m", .permittivity = thrice(-2)}}; }},
      {"negative strength",
       [](Scene& s) { s.materials = {{.name = "m", .poles = {Pole::debye(-1, 1e-9)}}}; }},
      {"cells needs 819", [](Scene& s) { s.mesh.cell = thrice(1e-6); }},
      {"are the units right", [](Scene& s) { s.timing = {.duration = 10}; }},
      {"are the units right", [](Scene& s) { s.sources[0].waveform.frequency = 1e15; }},
      {"do not rise", [](Scene& s) { s.mesh.lines[0] = {0, 2, 1}; }},
      {"periodic at one end only", [](Scene& s) { s.boundaries.walls[1][0] = Wall::periodic; }},
      {"needs a periodic axis", [](Scene& s) { s.boundaries.bloch_vector = {1}; }},
      {"fill the domain", [](Scene& s) { s.boundaries.absorber_cells[0] = {16, 16}; }},
      {"has no source", [](Scene& s) { s.sources.clear(); }},
      {"a sine never ends",
       [](Scene& s) { s.timing = {}, s.sources[0].waveform.kind = Waveform::Kind::sine; }},
      {"80 dB down", [&](Scene& s) { s.monitors = {{"f", Flux{around, {40e9}}}}; }},
      {"the name of another", [](Scene& s) { s.monitors = {{"p", Probe{}}, {"p", Probe{}}}; }},
      {"without /", [](Scene& s) { s.monitors = {{"../p", Probe{}}}; }},
      {"not at right angles",
       [&](Scene& s) { s.sources = {{PlaneWave{around, {1}, {1, 1}}, kPulse}}; }},
      {"meets another",
       [&](Scene& s) {
         s.sources = {{PlaneWave{around, {1}, {0, 1}}, kPulse}},
         s.objects = {{Sphere{{}, 0.01}, "pec"}};
       }},
      {"finds no strip",
       [&](Scene& s) { s.ports = {{Port::Kind::microstrip, around}}, s.port_frequencies = {1e9}; }},
      {"shorter than a cell", [](Scene& s) { s.lumped = {{{{}, {0, 0, 1e-4}}, 2, 50}}; }}};
  for (const auto& [cause, spoil] : faults) {
    Scene scene = small_scene();
    spoil(scene);
    EXPECT_THAT([&] { results_of(scene); }, fails_with(ErrorKind::invalid_input, cause));
  }
}

TEST(FdtdRuns, StopWhenTheFieldsDiverge) {
  Scene scene = small_scene();
  const Options options{.threads = 1, .memory_bytes = 1 << 30, .ranks = Ranks::alone()};
  Model model(scene, options, Device("cpu").info());
  model.step *= 1.05;
  const Requests requests(model);
  const Batch batch(model, 0, 1);
  const Kernels kernels(Device("cpu"), scene.precision, 1);
  Simulation simulation(batch, requests, kernels, options, make_stepper);
  Results ignored;
  EXPECT_THAT([&] { simulation.advance(240, ignored); },
              fails_with(ErrorKind::invalid_input, "the fields diverged by step 240"));
}

TEST(FdtdRuns, EndWhenTheEnergyHasDecayedAndLeaveDenormalsAlone) {
  Scene scene = small_scene();
  scene.timing = {.decay = 60, .energy_interval = 12};
  const auto energy = results_of(scene)["energy/energy"].real();
  EXPECT_LT(energy.back(), 1e-6 * std::ranges::max(energy));
  EXPECT_LT(energy.size() * 12, 600);
  volatile float tiny = 1e-40F;
  EXPECT_GT(tiny * 0.5F, 0);
}

TEST(FdtdRuns, SeeThePeakOfAShortPulseAndWaitForTheirSnapshots) {
  Scene scene = small_scene();
  scene.timing = {};
  scene.sources[0].waveform = {.kind = Waveform::Kind::ricker, .frequency = 15e9};
  EXPECT_LT(results_of(scene)["energy/time"].real().back(), 1e-9);
  scene.monitors = {{"late", Snapshots{.times = {1e-10, 3e-9}}}};
  EXPECT_EQ(results_of(scene)["snapshots/late/time"].shape[0], 2);
}

TEST(FdtdMaterials, HoldTheirLossOverTheBand) {
  for (const double ratio : {1.0, 2.0, 5.0, 12.0, 30.0}) {
    const Band band{10e9 / ratio, 10e9};
    for (const double thickness : {0.0, 1e-6, 3e-6, 10e-6, 35e-6}) {
      const Material material =
          thickness == 0
              ? Material{.name = "m", .permittivity = thrice(4), .loss_tangent = 0.02}
              : Material{.name = "m", .conductivity = thrice(5.8e7), .thickness = thickness};
      const Substance fitted = Materials({material}, band)[Materials::kFirstOwn];
      double worst = 0;
      for (const double frequency : evenly(band.low, band.high, 100)) {
        const Complex omega(0, 2 * kPi * frequency);
        Complex sum = fitted.conductivity[0] / (omega * kVacuumPermittivity);
        for (const Pole& pole : fitted.poles) sum += susceptibility(pole, frequency);
        const Complex gamma = std::sqrt(omega * kVacuumPermeability * 5.8e7);
        const Complex share = thickness == 0
                                  ? -sum.imag() / (fitted.permittivity[0] + sum.real()) / 0.02
                                  : sum * omega * kVacuumPermittivity * gamma /
                                        (2 * 5.8e7 * std::tanh(gamma * thickness / 2.0));
        worst = std::max(worst, std::abs(share - 1.0));
      }
      EXPECT_LT(worst, 0.05) << ratio << " " << thickness;
    }
  }
}

TEST(FdtdRuns, TakeAtMostSixtyBytesACell) {
  Scene scene = empty_scene(thrice(0.2), 1e-3, Wall::pec);
  scene.materials = {{.name = "m", .permittivity = thrice(4), .conductivity = thrice(1)}};
  scene.objects = {{Sphere{thrice(0.1), 0.08}, "m"}};
  scene.sources = {dipole(thrice(0.05), {1}, kPulse)};
  Results ignored;
  EXPECT_LT(noted("bytes a cell", static_cast<double>(outline(scene, ignored).best_bytes) / 8e6),
            60);
}

class FdtdRunsOnDevice : public OnEachDevice {};

// Three runs, with every kind of state.
Scene stateful_scene() {
  Scene scene = small_scene();
  scene.materials = {{.name = "gold", .poles = {Pole::drude(3e11, 1e10)}}};
  scene.objects = {{Sphere{{}, 0.003}, "gold"}};
  scene.sources.push_back(
      {PlaneWave{{thrice(-0.005), thrice(0.005)}, {1, 1, 0}, {0, 0, 1e8}}, kPulse});
  for (const double x : {-0.007, 0.007})
    scene.ports.push_back({.box = {{x, 0, 0}, {x, 0, 0.002}}, .axis = 2});
  scene.port_frequencies = {8e9, 10e9};
  scene.monitors = {{"probe", Probe{{0.001, 0.004, 0}}},
                    {"film", Snapshots{.interval = 5e-11, .stride = 3}},
                    {"far", FarField{.frequencies = {10e9}, .theta = {30}, .phi = {10}}}};
  scene.timing = {.steps = 200, .energy_interval = 36};
  return scene;
}

TEST_P(FdtdRunsOnDevice, GoOnFromCheckpointsWithTheSameBits) {
  const FreshCache folder;
  const Scene scene = stateful_scene();
  const Results unbroken = results_of(scene, device(), {.threads = 2});
  int calls = 0;
  const Options options{.threads = 2,
                        .progress = [&](const Progress& /*now*/) { return ++calls % 3 != 0; },
                        .checkpoint = folder.path() / "run"};
  Results results;
  int breaks = 0;
  while (!run(scene, results = Results(), device(), options).is_complete) ++breaks;
  EXPECT_GE(breaks, 2);
  EXPECT_EQ(results.datasets.size(), unbroken.datasets.size());
  for (const auto& [path, dataset] : unbroken.datasets)
    EXPECT_TRUE(results[path].numbers == dataset.numbers && results[path].shape == dataset.shape)
        << path;

  Scene other = scene;
  other.materials[0].poles[0].friction *= 1.0000001;
  EXPECT_THAT([&] { results_of(other, device(), options); },
              fails_with(ErrorKind::invalid_input, "is of a different scene"));
  std::fstream(options.checkpoint).seekp(100'000).write("damage", 6);
  EXPECT_THAT([&] { results_of(scene, device(), options); },
              fails_with(ErrorKind::invalid_input, "is damaged"));
  remove_checkpoint(options.checkpoint);
  EXPECT_FALSE(std::filesystem::exists(options.checkpoint));
}

TEST_P(FdtdRunsOnDevice, GiveTheSameSideBySideAsAlone) {
  Scene scene = small_scene();
  scene.boundaries.walls[1] = {Wall::periodic, Wall::periodic};
  scene.boundaries.bloch_vector = {0, 30, 0};
  scene.monitors = {{"probe", Probe{{0.001, 0.0158, 0}}},
                    {"flux", Flux{{{-1, -1, 0}, {1, 1, 0}}, {9e9}}}};
  Scene alone = scene;
  for (int run = 0; run < 3; ++run)
    scene.sources.push_back({Current{{{0.002 * run}, {0.002 * run}}, {0, 1}}, kPulse, run});
  alone.sources.push_back(scene.sources.back());
  alone.sources.back().run.reset();
  const Results together = results_of(scene, device(), {.threads = 3});
  const Results expected = results_of(alone, device());
  for (const std::string path : {"probes/probe/ey", "flux/flux/power", "energy/energy"})
    EXPECT_LT(largest_error(together["runs/2/" + path].complex(), expected[path].complex()), 1e-4)
        << path;
}

// The source is in the last corner of 500 x 1585 x 500 cells.
TEST_P(FdtdRunsOnDevice, ReachPastTwoToTheThirtyOneNumbers) {
  if (!is_full_sweep() || device().info().memory_bytes < int64_t{30} << 30)
    GTEST_SKIP() << "it needs UNDULA_FULL_SWEEP and 30 GiB";
  const auto trace = [&](const Point& size) {
    Scene scene = empty_scene({}, 1e-3);
    scene.mesh.domain.low = {-size[0], -size[1], -size[2]};
    scene.sources = {
        dipole(thrice(-0.02), {1, 2, 3}, {.kind = Waveform::Kind::ricker, .frequency = 15e9})};
    scene.monitors = {{"p", Probe{thrice(-0.013)}}};
    scene.timing.steps = 120;
    return results_of(scene, device())["probes/p/ez"].complex();
  };
  EXPECT_LT(largest_error(trace({0.5, 1.585, 0.5}), trace(thrice(0.1))), 1e-5);
}

INSTANTIATE_TEST_SUITE_P(On, FdtdRunsOnDevice, testing::ValuesIn(kRealDevices), device_label);

}  // namespace
}  // namespace undula::test

// Fields against closed forms.
#include <fmt/format.h>

#include "core/units.hpp"
#include "support/fixtures.hpp"
#include "support/scenes.hpp"

namespace undula::test {
namespace {

using namespace fdtd;
using namespace std::complex_literals;

double wave_number(double frequency) { return 2 * kPi * frequency / kLightSpeed; }

class Physics : public OnEachDevice {
 protected:
  Results run(const Scene& scene) const { return results_of(scene, device()); }
};

Scene cavity(double cell) {
  Scene scene = empty_scene({0.05, 0.02, 0.06}, cell, Wall::pec);
  scene.timing.duration = 40e-9;
  scene.sources = {dipole({0.023, 0.01, 0.027}, {0, 1, 0}, {.frequency = 3.9e9, .bandwidth = 3e9})};
  scene.monitors = {{"p", Probe{{0.03, 0.01, 0.034}}}};
  return scene;
}

TEST_P(Physics, ACavityRingsAtItsModeToSecondOrder) {
  const double exact = kLightSpeed / 2 * std::hypot(1 / 0.05, 1 / 0.06);
  ASSERT_NEAR(exact, 3.90242e9, 1e4);
  const auto error = [&](const Scene& scene) {
    return std::abs(resonance(run(scene), "p", "ey", exact) / exact - 1);
  };
  const double coarse = noted("cavity, 2 mm", error(cavity(2e-3)));
  EXPECT_LT(coarse, 0.0013);
  EXPECT_NEAR(noted("cavity, order", std::log2(coarse / error(cavity(1e-3)))), 2, 0.1);
  // A quarter of it, between magnetic walls, on a graded mesh.
  Scene quarter = cavity(2e-3);
  quarter.mesh.domain.high = {0.025, 0.02, 0.03};
  quarter.boundaries.walls[0][1] = quarter.boundaries.walls[2][1] = Wall::pmc;
  for (const double share : evenly(0, 1, 16))
    quarter.mesh.lines[0].push_back(0.025 * share * (1.3 - 0.3 * share));
  quarter.monitors = {{"p", Probe{{0.025, 0.01, 0.02}}}};
  EXPECT_LT(error(quarter), 0.0013);
}

TEST_P(Physics, ALosslessCavityKeepsItsEnergy) {
  Scene scene = cavity(2e-3);
  scene.materials = {{.name = "ferrite", .permittivity = {3, 2, 4}, .permeability = thrice(2)}};
  scene.objects = {{Sphere{{0.02, 0.01, 0.02}, 0.007}, "ferrite"},
                   {Cylinder{{0.04, 0, 0.045}, {0.036, 0.014, 0.04}, 0.005}, "pec"}};
  scene.timing = {.steps = 20000, .energy_interval = 1200};
  const auto energy = run(scene)["energy/energy"].real();
  EXPECT_GT(energy[2], 0);
  EXPECT_NEAR(energy.back() / energy[2], 1, 1e-3);
}

TEST_P(Physics, ADipoleHasHertzsFields) {
  constexpr double kFrequency = 5e9;
  Scene scene = centred_scene(thrice(0.036), 1e-3);
  const Point source{0, 0, 0.0005};
  for (const bool magnetic : {false, true}) {
    scene.sources = {{Current{{source, source}, {0, 0, 1e-3}, magnetic},
                      {.frequency = kFrequency, .bandwidth = 8e9}}};
    const std::vector<Point> places{
        {0.021, 0, 0.0005}, {0.012, -0.013, 0.0145}, {0.001, 0.004, 0.0225}};
    scene.monitors = {{"power", Flux{{thrice(-0.01), thrice(0.012)}, {kFrequency}}}};
    for (const Point& place : places)
      scene.monitors.push_back(
          {std::to_string(scene.monitors.size()), Spectra{Box{place, place}, {kFrequency}}});
    const Results results = run(scene);
    const double k = wave_number(kFrequency);
    for (size_t i = 0; i < places.size(); ++i) {
      const Point way{places[i][0], places[i][1], places[i][2] - source[2]};
      const double r = std::hypot(way[0], way[1], way[2]);
      const Complex wave = 1e-3 * std::exp(-1i * k * r) / (4 * kPi * r);
      const Complex near = 1 / r + 1.0 / (1i * k * r * r);
      std::array<std::vector<Complex>, 2> exact;
      std::array<std::vector<Complex>, 2> found;
      for (int c = 0; c < 3; ++c) {
        const Complex own = wave * ((1i * k + 3.0 * near) * way[2] * way[c] / (r * r) -
                                    (c == 2 ? 1i * k + near : 0));
        const Complex round = wave * (1i * k + 1 / r) *
                              (c == 0   ? -way[1]
                               : c == 1 ? way[0]
                                        : 0) /
                              r;
        exact[0].push_back(magnetic ? -round : kVacuumImpedance * own);
        exact[1].push_back(magnetic ? own / kVacuumImpedance : round);
        for (const int f : {0, 1})
          found[f].push_back(
              results[fmt::format("spectra/{}/{}{}", i + 1, "eh"[f], "xyz"[c])].complex()[0]);
      }
      for (const int f : {0, 1})
        EXPECT_LT(noted("dipole", largest_error(found[f], exact[f])), 0.01) << magnetic << i << f;
    }
    const double power =
        std::pow(k * 1e-3, 2) / (12 * kPi) * (magnetic ? 1 / kVacuumImpedance : kVacuumImpedance);
    EXPECT_NEAR(results["flux/power/power"].real()[0] / power, 1, 0.01);
  }
}

// A wave along one axis of a 1D scene, which meets what lies from 0 on.
struct Layered {
  std::vector<double> reflected, transmitted;
};

Layered through(const Device& device, const Material& material, double thickness, double cell,
                const std::vector<double>& frequencies, int axis) {
  const auto along = [&](double place) {
    Point point{};
    point[axis] = place;
    return point;
  };
  const double end = std::isinf(thickness) ? 80 * cell : thickness + 30 * cell;
  Scene scene = empty_scene(along(end), cell);
  scene.mesh.domain.low = along(-40 * cell);
  scene.materials = {material};
  scene.objects = {{Box{along(0), along(thickness)}, material.name}};
  PlaneWave wave{{along(-10 * cell), along(end)}, along(1), {}};
  wave.field[(axis + 1) % 3] = 1;
  scene.sources = {{wave,
                    {.frequency = (frequencies.front() + frequencies.back()) / 2,
                     .bandwidth = frequencies.back()}}};
  scene.timing.decay = 80;
  scene.monitors = {{"back", Flux{{along(-20 * cell), along(-20 * cell)}, frequencies}},
                    {"front", Flux{{along(end - 15 * cell), along(end - 15 * cell)}, frequencies}}};
  const Results results = results_of(scene, device);
  Layered shares{results["flux/back/power"].real(), results["flux/front/power"].real()};
  for (double& power : shares.reflected) power *= -2 * kVacuumImpedance;
  for (double& power : shares.transmitted) power *= 2 * kVacuumImpedance;
  return shares;
}

std::array<double, 2> airy(Complex permittivity, Complex permeability, double phase) {
  Complex index = std::sqrt(permittivity * permeability);
  if (index.imag() > 0) index = -index;
  const Complex r = (permeability - index) / (permeability + index);
  const Complex turn = std::exp(-1i * index * phase);
  return {std::norm(r * (1.0 - turn * turn) / (1.0 - r * r * turn * turn)),
          std::norm((1.0 - r * r) * turn / (1.0 - r * r * turn * turn))};
}

TEST_P(Physics, ASlabReflectsAsAirySays) {
  const auto frequencies = evenly(1e9, 10e9, 37);
  // The second ends within a cell. The third has all four constants, and differs along the wave.
  const std::array<Material, 3> materials{
      {{.name = "m", .permittivity = thrice(4)},
       {.name = "m",
        .permittivity = thrice(4),
        .poles = {Pole::debye(3, 4e-11), Pole::debye(1, 1e-11)}},
       {.name = "m",
        .permittivity = {3, 7, 9},
        .permeability = {5, 2, 6},
        .conductivity = {0.1, 2, 3},
        .magnetic_conductivity = {0, 4e3, 0}}}};
  for (int axis = 0; axis < 3; ++axis) {
    const double thickness = axis == 1 ? 0.01008 : 0.01;
    const Layered found = through(device(), materials[axis], thickness, 0.25e-3, frequencies, axis);
    double worst = 0;
    for (size_t f = 0; f < frequencies.size(); ++f) {
      const Complex omega = 2i * kPi * frequencies[f];
      const Complex permittivity =
          axis == 0   ? 4.0
          : axis == 1 ? 4.0 + 3.0 / (1.0 + omega * 4e-11) + 1.0 / (1.0 + omega * 1e-11)
                      : 3.0 + 0.1 / (omega * kVacuumPermittivity);
      const auto exact =
          airy(permittivity, axis == 2 ? 2.0 + 4e3 / (omega * kVacuumPermeability) : 1.0,
               wave_number(frequencies[f]) * thickness);
      worst = std::max({worst, std::abs(found.reflected[f] - exact[0]),
                        std::abs(found.transmitted[f] - exact[1])});
    }
    EXPECT_LT(noted("slab", worst), 0.005) << axis;
  }
}

TEST_P(Physics, ADrudeFilmReflectsAndTransmits) {
  const Layered found = through(device(), {.name = "gold", .poles = {Pole::drude(1.37e16, 1e14)}},
                                30e-9, 1e-9, {kLightSpeed / 800e-9}, 2);
  EXPECT_NEAR(noted("Drude film, R", found.reflected[0]), 0.94492, 0.002);
  EXPECT_NEAR(noted("Drude film, T", found.transmitted[0]), 0.03352, 0.002);
}

TEST_P(Physics, ALorentzHalfSpaceReflectsAsFresnelSays) {
  const double resonance = 2 * kPi * 20e9;
  const auto frequencies = evenly(5e9, 40e9, 36);
  const Layered found = through(device(),
                                {.name = "m",
                                 .permittivity = thrice(1.5),
                                 .poles = {Pole::lorentz(1.5, resonance, 0.2 * resonance)}},
                                INFINITY, 50e-6, frequencies, 0);
  double worst = 0;
  for (size_t f = 0; f < frequencies.size(); ++f) {
    const double ratio = frequencies[f] / 20e9;
    const Complex index = std::sqrt(1.5 + 1.5 / (1 - ratio * ratio + 0.2i * ratio));
    worst =
        std::max(worst, std::abs(found.reflected[f] - std::norm((1.0 - index) / (1.0 + index))));
  }
  EXPECT_LT(noted("Lorentz half-space", worst), 0.002);
}

TEST_P(Physics, APoleFarFasterThanTheStepActsAsItsStaticValue) {
  const auto frequencies = evenly(1e9, 10e9, 10);
  const Layered found = through(device(), {.name = "m", .poles = {Pole::lorentz(3, 1e16, 1e13)}},
                                0.01, 0.25e-3, frequencies, 0);
  for (size_t f = 0; f < frequencies.size(); ++f)
    EXPECT_NEAR(found.reflected[f], airy(4, 1, wave_number(frequencies[f]) * 0.01)[0], 0.005);
}

TEST_P(Physics, ABlochSheetSendsAnObliqueWaveThroughASlab) {
  constexpr double kFrequency = 10e9;
  const double k = wave_number(kFrequency);
  const double along = k * std::sin(0.5);
  // The period is no whole number of cells.
  Scene scene = empty_scene({0.00437, 0, 0.08}, 0.25e-3);
  scene.boundaries.walls[0] = {Wall::periodic, Wall::periodic};
  scene.boundaries.bloch_vector = {along, 0, 0};
  scene.materials = {{.name = "glass", .permittivity = thrice(4)}};
  scene.objects = {{Box{{-1, 0, 0.04}, {1, 0, 0.05}}, "glass"}};
  scene.sources = {{Current{{{-1, 0, 0.02}, {1, 0, 0.02}}, {0, 1, 0}},
                    {.frequency = kFrequency, .bandwidth = 3e9}}};
  scene.monitors = {{"beyond", Flux{{{0, 0, 0.06}, {1, 0, 0.06}}, {kFrequency}}},
                    {"line", Spectra{Box{{0, 0, 0.06}, {1, 0, 0.06}}, {kFrequency}, {1}}}};
  const Results results = run(scene);
  EXPECT_EQ(results["mesh/x"].real().back(), 0.00437);
  const double outside = k * std::cos(0.5);
  const double inside = std::sqrt(4 * k * k - along * along);
  const double share = airy(std::pow(inside / outside, 2), 1, outside * 0.01)[1];
  EXPECT_NEAR(
      results["flux/beyond/power"].real()[0] / (0.00437 * kVacuumImpedance / (8 * std::cos(0.5))),
      share, 0.005);
  const auto field = results["spectra/line/ey"].complex();
  const auto x = results["spectra/line/x"].real();
  EXPECT_NEAR(std::arg(field.back() / field.front()), -along * (x.back() - x.front()), 1e-3);
}

TEST_P(Physics, APlaneWaveAtAnyAngleStaysInItsBox) {
  for (const Point& direction : {Point{0, -1, 0}, Point{1, 2, -0.7}, Point{-1, 0, 1}}) {
    Scene scene = centred_scene(thrice(0.025), 1e-3);
    scene.materials = {{.name = "oil", .permittivity = thrice(2)}};
    scene.background = "oil";
    const double length = std::hypot(direction[0], direction[1], direction[2]);
    const double across = std::hypot(direction[0], direction[1]);
    const Point field{-direction[1] / across, direction[0] / across, 0};
    scene.sources = {
        {PlaneWave{{thrice(-0.01), thrice(0.01)}, direction, field}, {.frequency = 7e9}}};
    scene.monitors = {
        {"in", Spectra{Box{}, {7e9}}},
        {"out", Spectra{Box{{-0.014, -0.014, 0.012}, {0.014, 0.014, 0.012}}, {10e9}, {0, 1, 2}}}};
    const Results results = run(scene);
    const double to_centre =
        0.01 * (std::abs(direction[0]) + std::abs(direction[1]) + std::abs(direction[2])) / length;
    for (int c = 0; c < 3; ++c) {
      const std::string name = fmt::format("e{}", "xyz"[c]);
      EXPECT_LT(std::abs(results["spectra/in/" + name].complex()[0] -
                         field[c] * std::polar(1.0, -wave_number(7e9) * std::sqrt(2) * to_centre)),
                0.02);
      const auto leak = results["spectra/out/" + name].complex();
      EXPECT_LT(noted("leak", std::abs(std::ranges::max(
                                  leak, {}, [](Complex value) { return std::abs(value); }))),
                direction[0] == 0 ? 1e-5 : 2e-3);
    }
  }
}

// A quarter of it, between the walls that the wave's symmetry allows.
Scene sphere_scene(const std::string& material, double radius, double first, double last) {
  const double cell = radius / 32;
  Scene scene = centred_scene(thrice(52 * cell), cell);
  scene.mesh.domain.low[0] = scene.mesh.domain.low[1] = 0;
  scene.boundaries.walls[0][0] = Wall::pec;
  scene.boundaries.walls[1][0] = Wall::pmc;
  scene.materials = {{.name = "glass", .permittivity = thrice(4)}};
  scene.objects = {{Sphere{{}, radius}, material}};
  const double unit = kLightSpeed / (2 * kPi * radius);
  scene.sources = {{PlaneWave{{thrice(-35 * cell), thrice(35 * cell)}, {0, 0, 1}, {1, 0, 0}},
                    {.frequency = (first + last) / 2 * unit, .bandwidth = 1.3 * last * unit}}};
  const auto frequencies = evenly(first * unit, last * unit, 23);
  scene.monitors = {
      {"scattered", Flux{{thrice(-38 * cell), thrice(38 * cell)}, frequencies}},
      {"back", FarField{Box{thrice(-38 * cell), thrice(38 * cell)}, frequencies, {180}, {0}}}};
  scene.timing.decay = 70;
  return scene;
}

TEST_P(Physics, ADielectricSphereScattersAsMieSays) {
  const auto power = run(sphere_scene("glass", 0.032, 0.5, 2))["flux/scattered/power"].real();
  double worst = 0;
  for (size_t f = 0; const double size : evenly(0.5, 2, 23)) {
    double sum = 0;
    for (int n = 1; const auto& [a, b] : mie_coefficients(size, 2))
      sum += (2 * n++ + 1) * (std::norm(a) + std::norm(b));
    const double exact = 2 * kPi * std::pow(0.032 / size, 2) * sum;
    worst = std::max(worst, std::abs(4 * power[f++] * 2 * kVacuumImpedance / exact - 1));
  }
  EXPECT_LT(noted("dielectric sphere", worst), 0.01);
}

TEST_P(Physics, AMetalSphereEchoesAsMieSays) {
  const auto echo =
      run(sphere_scene("pec", 0.032, 0.25, 3))["far_fields/back/cross_section"].real();
  double square = 0;
  for (size_t f = 0; const double size : evenly(0.25, 3, 23)) {
    Complex sum = 0;
    for (int n = 1; const auto& [a, b] : mie_coefficients(size, 0)) {
      sum += (2.0 * n + 1) * (n % 2 == 0 ? 1 : -1) * (a - b);
      ++n;
    }
    square +=
        std::pow(10 * std::log10(echo[f++] / (kPi * std::pow(0.032 / size, 2) * std::norm(sum))),
                 2) /
        23;
  }
  EXPECT_LT(noted("metal sphere, dB", std::sqrt(square)), 0.3);
}

// In dB, against a domain whose walls are too far away to be heard. An eighth of each is stepped.
double absorber_error(const Device& device, const std::optional<Material>& material,
                      const Waveform& waveform, int steps) {
  const auto traces = [&](int half) {
    Scene scene = empty_scene(thrice(half * 1e-3), 1e-3);
    scene.boundaries.walls[0][0] = scene.boundaries.walls[1][0] = Wall::pmc;
    scene.boundaries.walls[2][0] = Wall::pec;
    if (material) {
      scene.materials = {*material};
      scene.objects = {{Box{{-1, -1, -1}, {1, 1, 0.0045}}, material->name}};
    }
    scene.timing.steps = steps;
    scene.sources = {dipole({}, {0, 0, 1}, waveform)};
    scene.monitors = {{"face", Probe{{0.013, 0, 0.0005}}}, {"corner", Probe{thrice(0.013)}}};
    return results_of(scene, device);
  };
  const Results near = traces(25);
  const Results far = traces(steps * 3 / 10 + 20);
  double worst = 0;
  for (const std::string probe : {"probes/face/e", "probes/corner/e"}) {
    const auto joined = [&](const Results& results) {
      std::vector<Complex> all;
      for (const char* c : {"x", "y", "z"})
        std::ranges::copy(results[probe + c].complex(), std::back_inserter(all));
      return all;
    };
    worst = std::max(worst, largest_error(joined(near), joined(far)));
  }
  return 20 * std::log10(worst);
}

TEST_P(Physics, TheAbsorberIsQuiet) {
  const Waveform ricker{.kind = Waveform::Kind::ricker, .frequency = 8e9};
  for (const Waveform& waveform :
       {ricker, Waveform{.frequency = 15e9}, Waveform{.frequency = 4e9, .bandwidth = 8e9}})
    EXPECT_LT(noted("absorber, dB", absorber_error(device(), {}, waveform, 480)), -80);
  for (const Material& material :
       {Material{.name = "soil", .permittivity = thrice(6), .conductivity = thrice(0.3)},
        Material{.name = "wet", .permittivity = thrice(3), .poles = {Pole::debye(6, 2e-11)}},
        Material{.name = "plasma",
                 .poles = {Pole::drude(4e10, 1e10), Pole::lorentz(2, 1e11, 3e10)}}}) {
    EXPECT_LT(noted("absorber in " + material.name + ", dB",
                    absorber_error(device(), material, ricker, 480)),
              -60);
  }
}

TEST_P(Physics, NothingGrowsInAHundredThousandSteps) {
  Scene scene = centred_scene(thrice(0.016), 1e-3);
  scene.materials = {
      {.name = "soil",
       .permittivity = thrice(4),
       .conductivity = thrice(0.01),
       .poles = {Pole::debye(5, 1e-11)}},
      {.name = "gold", .poles = {Pole::drude(1e12, 1e10), Pole::lorentz(1, 2e11, 1e10)}}};
  scene.objects = {{Box{thrice(-1), {1, 1, -0.002}}, "soil"},
                   {Sphere{{0.002, 0.001, 0.002}, 0.0023}, "gold"},
                   {Sphere{{-0.003, -0.0012, 0.002}, 0.0026}, "pec"}};
  scene.sources = {
      dipole({0, -0.004, 0}, {1, 2, 3}, {.kind = Waveform::Kind::ricker, .frequency = 15e9})};
  scene.monitors = {{"inside", Probe{{0.004, 0.003, -0.001}}},
                    {"absorber", Probe{{0.011, -0.012, -0.009}}}};
  scene.timing.steps = 100'000;
  const Results results = run(scene);
  for (const char* path : {"probes/inside/ez", "probes/absorber/ex", "probes/absorber/hy"}) {
    const auto trace = results[path].real();
    const auto largest = [&](size_t first, size_t end) {
      return std::abs(std::ranges::max(std::span(trace).subspan(first, end - first), {},
                                       [](double value) { return std::abs(value); }));
    };
    EXPECT_LT(noted("late field", largest(90'000, 100'000) / largest(0, 1000)), 1e-4) << path;
    EXPECT_LT(largest(90'000, 100'000),
              std::max(1.05 * largest(20'000, 30'000), 1e-6 * largest(0, 1000)))
        << path;
  }
}

TEST_P(Physics, EqualSpacingsGivenAsLinesGiveTheUniformFields) {
  Scene scene = empty_scene({0.03, 0.028, 0.026}, 1e-3);
  scene.sources = {dipole({0.014, 0.0153, 0.012}, {1, 2, 3},
                          {.kind = Waveform::Kind::ricker, .frequency = 15e9})};
  scene.monitors = {{"all", Snapshots{}}};
  scene.timing.steps = 75;
  const Results uniform = run(scene);
  for (int a = 0; a < 3; ++a) {
    for (int i = 0; i * 1e-3 < scene.mesh.domain.high[a] + 1e-4; ++i)
      scene.mesh.lines[a].push_back(i * 1e-3);
  }
  EXPECT_LT(largest_error(run(scene)["snapshots/all/ez"].complex(),
                          uniform["snapshots/all/ez"].complex()),
            1e-6);
}

INSTANTIATE_TEST_SUITE_P(On, Physics, testing::Values("cpu", "cuda", "opencl_gpu"), device_label);

}  // namespace
}  // namespace undula::test

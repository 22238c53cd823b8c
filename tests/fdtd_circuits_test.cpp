// Ports, lumped elements and antennas against closed forms.
#include <fmt/format.h>

#include "core/units.hpp"
#include "support/fixtures.hpp"
#include "support/scenes.hpp"

namespace undula::test {
namespace {

using namespace fdtd;
using namespace std::complex_literals;

class Circuits : public OnEachDevice {
 protected:
  Results run(const Scene& scene) const { return results_of(scene, device()); }
};

// Along z. A quarter of it, between magnetic walls through the wire, has four times the impedance.
Scene wire_dipole(bool quartered) {
  Scene scene = centred_scene({0.03, 0.03, 0.1}, 1e-3);
  scene.objects = {{Wire{{{0, 0, -0.075}, {0, 0, 0}}}, "pec"},
                   {Wire{{{0, 0, 0.001}, {0, 0, 0.075}}}, "pec"}};
  scene.ports = {
      {.box = {{0, 0, 0}, {0, 0, 0.001}}, .axis = 2, .impedance = quartered ? 4 * 73.0 : 73.0}};
  scene.port_frequencies = evenly(0.7e9, 1.2e9, 501);
  scene.monitors = {
      {"far", FarField{.frequencies = {0.95e9}, .theta = evenly(0, 180, 13), .phi = {0, 40}}}};
  scene.timing.decay = 70;
  for (int a = 0; a < 2 && quartered; ++a) {
    scene.mesh.domain.low[a] = 0;
    scene.boundaries.walls[a][0] = Wall::pmc;
  }
  return scene;
}

TEST_P(Circuits, AWireDipoleResonatesAndRadiatesWhatItTakes) {
  for (const bool quartered : {false, true}) {
    if (!quartered && !device().info().is_gpu && !is_full_sweep()) continue;
    const Results results = run(wire_dipole(quartered));
    const auto impedance = results["ports/input_impedance"].complex();
    const auto at =
        std::ranges::find_if(impedance, [](Complex z) { return z.imag() > 0; }) - impedance.begin();
    EXPECT_NEAR(noted("wire dipole, Hz", results["ports/frequency"].real().at(at)), 950e6, 9.5e6);
    EXPECT_NEAR(noted("wire dipole, ohm", impedance[at].real() / (quartered ? 4 : 1)), 73, 3);
    const auto directivity = results["far_fields/far/directivity"].real();
    EXPECT_NEAR(noted("wire dipole, dBi", 10 * std::log10(std::ranges::max(directivity))), 2.14,
                0.1);
    EXPECT_NEAR(noted("wire dipole, efficiency", results["far_fields/far/efficiency"].real()[0]), 1,
                0.01);
    EXPECT_NEAR(results["far_fields/far/gain"].real()[13] / directivity[13], 1, 0.01);
    EXPECT_LT(directivity[0], 1e-5);
    EXPECT_GT(results["far_fields/far/axial_ratio"].real()[13], 1e3);
  }
}

TEST_P(Circuits, CrossedDipolesOverGroundRadiateWithTheirImages) {
  constexpr double kFrequency = 5e9;
  constexpr double kHeight = 0.015;
  Scene scene = centred_scene({0.03, 0.03, 0.044}, 1.5e-3);
  scene.mesh.domain.low[2] = 0;
  scene.boundaries.walls[2][0] = Wall::pec;
  const Waveform waveform{.frequency = kFrequency};
  scene.sources = {dipole({0, 0, kHeight}, {1, 0, 0}, waveform),
                   dipole({0, 0, kHeight}, {0, 1, 0}, waveform)};
  scene.sources[1].waveform.delay = 0.25 / kFrequency;
  scene.monitors = {
      {"far",
       FarField{.frequencies = {kFrequency}, .theta = {0, 60}, .phi = {0}, .over_ground = true}}};
  const Results results = run(scene);
  const double k = 2 * kPi * kFrequency / kLightSpeed;
  const auto field = [&](double cosine) {
    return k * kVacuumImpedance / (2 * kPi) * std::sin(k * kHeight * cosine);
  };
  EXPECT_LT(largest_error(results["far_fields/far/e_theta"].complex(), {field(1), field(0.5) / 2}),
            0.01);
  EXPECT_LT(
      largest_error(results["far_fields/far/e_phi"].complex(), {-1i * field(1), -1i * field(0.5)}),
      0.01);
  EXPECT_THAT(results["far_fields/far/axial_ratio"].real(),
              testing::Pointwise(testing::DoubleNear(0.02), {1.0, 2.0}));
}

Scene waveguide() {
  Scene scene = empty_scene({22.86e-3, 10.16e-3, 0.09}, 0.635e-3, Wall::pec);
  scene.mesh.cell[1] = 2.54e-3;
  scene.boundaries.walls[2] = {Wall::absorber, Wall::absorber};
  scene.ports = {{.kind = Port::Kind::waveguide,
                  .box = {{0, 0, 0}, {1, 1, 0.02}},
                  .axis = 2,
                  .reference = 0.04},
                 {.kind = Port::Kind::waveguide,
                  .box = {{0, 0, 0.07}, {1, 1, 1}},
                  .axis = 2,
                  .sign = -1,
                  .reference = 0.05}};
  scene.port_frequencies = evenly(8.5e9, 12e9, 8);
  scene.timing.decay = 70;
  return scene;
}

TEST_P(Circuits, APlugInWr90ScattersAsItsModesSay) {
  Scene scene = waveguide();
  scene.materials = {{.name = "plug", .permittivity = thrice(2.1)}};
  scene.objects = {{Box{{0, 0, 0.04}, {1, 1, 0.05}}, "plug"}};
  const Results results = run(scene);
  EXPECT_NEAR(noted("WR-90, rad/m", results["ports/propagation"].complex()[2 * 3].imag()), 158.238,
              0.002 * 158.238);
  std::vector<Complex> exact;
  for (const double frequency : scene.port_frequencies) {
    const auto beta = [&](double permittivity) {
      return std::sqrt(permittivity * std::pow(2 * kPi * frequency / kLightSpeed, 2) -
                       std::pow(kPi / 22.86e-3, 2));
    };
    const double r = (beta(1) - beta(2.1)) / (beta(1) + beta(2.1));
    const Complex turn = std::polar(1.0, -beta(2.1) * 0.01);
    const Complex reflected = r * (1.0 - turn * turn) / (1.0 - r * r * turn * turn);
    const Complex passed = (1 - r * r) * turn / (1.0 - r * r * turn * turn);
    exact.insert(exact.end(), {reflected, passed, passed, reflected});
  }
  EXPECT_LT(noted("WR-90, S", largest_error(results["ports/s"].complex(), exact)), 0.015);
  EXPECT_NEAR(results["ports/line_impedance"].complex()[2 * 3].real(),
              2 * kPi * 10e9 * kVacuumPermeability / 158.238, 1);
}

TEST_P(Circuits, ACoaxialLineHasItsImpedanceAndItsLossTangent) {
  Scene scene = empty_scene({0.05, 7e-3, 7e-3}, 0.2e-3, Wall::pec);
  scene.mesh.cell[0] = 0.5e-3;
  scene.boundaries.walls[0] = {Wall::absorber, Wall::absorber};
  scene.background = "pec";
  scene.materials = {{.name = "filling", .permittivity = thrice(2.25), .loss_tangent = 0.02}};
  const auto rod = [](double radius) {
    return Cylinder{{-1, 3.5e-3, 3.5e-3}, {1, 3.5e-3, 3.5e-3}, radius};
  };
  scene.objects = {{rod(3.1e-3), "filling"}, {rod(0.9e-3), "pec"}};
  scene.ports = {
      {.kind = Port::Kind::coaxial, .box = {{0, 0.4e-3, 0.4e-3}, {0.02, 6.6e-3, 6.6e-3}}},
      {.kind = Port::Kind::coaxial,
       .box = {{0.03, 0.4e-3, 0.4e-3}, {0.05, 6.6e-3, 6.6e-3}},
       .sign = -1,
       .excited = false}};
  scene.port_frequencies = {1e9, 2e9, 4e9, 7e9};
  scene.timing.decay = 70;
  const Results results = run(scene);
  for (size_t f = 0; f < 4; ++f) {
    const Complex gamma = results["ports/propagation"].complex()[2 * f];
    EXPECT_NEAR(noted("coaxial, ohm", results["ports/line_impedance"].complex()[2 * f].real()),
                kVacuumImpedance / (2 * kPi * 1.5) * std::log(3.1 / 0.9), 0.75);
    // By Kramers and Kronig, that loss makes the permittivity fall with frequency.
    EXPECT_NEAR(gamma.imag() / (2 * kPi * scene.port_frequencies[f] * 1.5 / kLightSpeed),
                1 + 0.02 / kPi * std::log(4e9 / scene.port_frequencies[f]), 0.01);
    EXPECT_NEAR(noted("loss tangent", 2 * gamma.real() / gamma.imag()), 0.02, 0.001);
    EXPECT_LT(std::abs(results["ports/s"].complex()[2 * f + 1] - std::exp(-gamma * 0.01)), 0.015);
  }
}

// Between magnetic side walls, a strip over the ground is an ideal line of 50 ohm.
Scene plates(double height) {
  const double width = height * kVacuumImpedance / 50;
  Scene scene = empty_scene({0.06, width, 2 * height}, 0.5e-3, Wall::pmc);
  scene.mesh.cell = {0.5e-3, width / 4, height / 2};
  scene.boundaries.walls[0] = {Wall::absorber, Wall::absorber};
  scene.boundaries.walls[2][0] = Wall::pec;
  scene.objects = {{Box{{-1, -1, height}, {1, 1, height}}, "pec"}};
  scene.ports = {{.kind = Port::Kind::microstrip,
                  .box = {{0, 0, 0}, {0.02, width, height}},
                  .reference = 0.03},
                 {.kind = Port::Kind::microstrip,
                  .box = {{0.04, 0, 0}, {0.06, width, height}},
                  .sign = -1,
                  .reference = 0.03}};
  scene.port_frequencies = evenly(1e9, 8e9, 15);
  scene.timing.decay = 70;
  return scene;
}

TEST_P(Circuits, LumpedElementsShuntALineAsTheirImpedancesSay) {
  const std::vector<Lumped> elements{
      {.resistance = 30},
      {.capacitance = 1e-12},
      {.inductance = 2e-9},
      {.resistance = 200, .inductance = 1e-9, .capacitance = 1.5e-12},
      {.resistance = 10, .inductance = 3e-9, .capacitance = 0.5e-12, .series = true},
      {.resistance = 20, .capacitance = 1e-12, .series = true}};
  for (Lumped element : elements) {
    Scene scene = plates(1e-3);
    element.box = {{0.03, 0, 0}, {0.03, 1, 1e-3}};
    scene.lumped = {element};
    std::vector<Complex> scattering;
    std::vector<Complex> impedances;
    for (const double frequency : scene.port_frequencies) {
      const Complex s = 2i * kPi * frequency;
      Complex sum = 0;
      for (const auto& [value, impedance] :
           {std::pair<double, Complex>{element.resistance, element.resistance},
            {element.inductance, s * element.inductance},
            {element.capacitance, 1.0 / (s * element.capacitance)}}) {
        if (value > 0) sum += element.series ? impedance : 1.0 / impedance;
      }
      const Complex z = element.series ? sum : 1.0 / sum;
      const Complex reflected = -25.0 / (z + 25.0);
      scattering.insert(scattering.end(), {reflected, 1.0 + reflected, 1.0 + reflected, reflected});
      impedances.insert(impedances.end(), 4, z);
    }
    const Results results = run(scene);
    EXPECT_LT(noted("lumped, S", largest_error(results["ports/s"].complex(), scattering)), 0.01);
    EXPECT_LT(largest_error(results["ports/z"].complex(), impedances), 0.04);
  }
}

TEST_P(Circuits, AConductingSheetHasItsSurfaceImpedance) {
  // In the first the skin is thin, and in the second the sheet.
  for (const auto& [conductivity, thickness] : {std::pair{1e5, 200e-6}, {1e5, 2e-6}}) {
    Scene scene = plates(1e-3);
    scene.materials = {
        {.name = "foil", .conductivity = thrice(conductivity), .thickness = thickness}};
    scene.objects.push_back({Box{{0.03, -1, 0}, {0.03, 1, 1e-3}}, "foil"});
    const auto found = run(scene)["ports/s"].complex();
    for (size_t f = 0; f < scene.port_frequencies.size(); ++f) {
      const Complex gamma =
          std::sqrt(2i * kPi * scene.port_frequencies[f] * kVacuumPermeability * conductivity);
      const Complex sheet = gamma / (2 * conductivity * std::tanh(gamma * thickness / 2.0));
      const Complex passed = sheet / (sheet + kVacuumImpedance / 2);
      EXPECT_LT(std::abs(found[4 * f + 1] / passed - 1.0), 0.03) << thickness << " " << f;
    }
  }
}

TEST_P(Circuits, AVoltageSourceDrivesALineThroughItsResistor) {
  for (const double resistance : {0, 75}) {
    Scene scene = plates(1e-3);
    scene.ports.clear();
    scene.sources = {
        {Voltage{{{0.02, 0, 0}, {0.02, 1, 1e-3}}, 2, 3, resistance}, {.frequency = 4e9}}};
    scene.monitors = {
        {"there", Spectra{Box{{0.03, 1e-3, 0.5e-3}, {0.03, 1e-3, 0.5e-3}}, {4e9}, {2}}}};
    const Complex exact =
        -3e3 * 25 / (25 + resistance) * std::polar(1.0, -2 * kPi * 4e9 * 0.01 / kLightSpeed);
    EXPECT_LT(largest_error(run(scene)["spectra/there/ez"].complex(), {exact}), 0.005)
        << resistance;
  }
}

INSTANTIATE_TEST_SUITE_P(On, Circuits, testing::Values("cpu", "cuda", "opencl_gpu"), device_label);

}  // namespace
}  // namespace undula::test

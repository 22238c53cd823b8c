#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <undula/precision.hpp>
#include <variant>
#include <vector>

/// What an FDTD run is of. All numbers are in SI units, and axes 0, 1 and 2 are x, y and z.
/// docs/fdtd.md has the conventions. An `origin`, such as "patch.toml:14", begins the errors about
/// the thing that has it.
namespace undula::fdtd {

using Point = std::array<double, 3>;

/// It may have no extent along some axes, and be a sheet, a line or a point.
struct Box {
  Point low{}, high{};
};

struct Mesh {
  /// It includes the absorbers. Along an axis where it has no extent, nothing varies.
  Box domain{};
  /// The largest cell. Cells shrink to divide the domain.
  Point cell{};
  /// For an axis that has them, these are the mesh, and `domain` and `cell` are not read.
  std::array<std::vector<double>, 3> lines{};
  /// If this is set, the other axes get a graded mesh that resolves it and follows the objects.
  double frequency = 0;
  double cells_per_wavelength = 20;
  double grading = 1.4;  ///< The largest ratio of neighbouring cells.
  /// Whether metal may cut cells. Otherwise it becomes a staircase.
  bool conformal = true;
  std::string origin{};
};

enum class Wall { absorber, pec, pmc, periodic };

/// Rises from an absorber's face to its back, or if `reversed` the other way, as a power of depth.
struct Grade {
  double least = 0, most = 0, power = 0;
  bool reversed = false;
};

/// An absorber stretches its axis by kappa + conductivity / (alpha + i omega epsilon0).
struct AbsorberProfile {
  Grade conductivity{0, 0, 4};  ///< With 0 for the most, that is 0.8 (power + 1) / (eta cell).
  Grade kappa{1, 1};
  Grade alpha{};
};

struct Boundaries {
  std::array<std::array<Wall, 2>, 3> walls{};  ///< For each axis, the low and the high one.
  std::array<std::array<int, 2>, 3> absorber_cells{{{10, 10}, {10, 10}, {10, 10}}};
  /// Along periodic axes, F(r + L) = F(r) exp(-i k . L).
  Point bloch_vector{};
  std::optional<AbsorberProfile> profile{};  ///< In place of one that is chosen to suit the scene.
  std::string origin{};
};

/// Adds 1 / (stiffness + i omega friction - omega^2 inertia) to the relative permittivity.
struct Pole {
  double stiffness = 0, friction = 0, inertia = 0;

  static Pole debye(double delta, double time) { return {1 / delta, time / delta, 0}; }
  /// Both are in rad/s.
  static Pole drude(double plasma, double damping) {
    return {0, damping / (plasma * plasma), 1 / (plasma * plasma)};
  }
  static Pole lorentz(double delta, double resonance, double damping) {
    const double inertia = 1 / (delta * resonance * resonance);
    return {1 / delta, damping * inertia, inertia};
  }
};

/// "vacuum", "air" and "pec" are always there.
struct Material {
  std::string name;
  Point permittivity{1, 1, 1};  ///< Relative, and at infinite frequency if there are poles.
  Point permeability{1, 1, 1};
  Point conductivity{};
  Point magnetic_conductivity{};
  std::vector<Pole> poles{};
  double loss_tangent = 0;  ///< Held over the band of the sources.
  /// If this is set, objects of this material are sheets of that thickness and conductivity.
  double thickness = 0;
  std::string origin{};
};

struct Sphere {
  Point center{};
  double radius = 0;
};

struct Cylinder {
  Point from{}, to{};
  double radius = 0;
};

/// A polygon drawn out along an axis. Its corners are in the other two axes, the lower one first.
struct Prism {
  std::vector<std::array<double, 2>> corners{};
  int axis = 2;
  double low = 0, high = 0;
};

/// Of no thickness, along the mesh's edges.
struct Wire {
  std::vector<Point> points{};
};

/// The inside of a closed surface.
struct Surface {
  std::vector<std::array<Point, 3>> triangles{};
};

/// Equal cells that fill a box, with x running fastest. Each has a place in `materials`, where ""
/// leaves what was there; or, if there are none, its own permittivity.
struct Voxels {
  Box box{};
  std::array<std::int64_t, 3> counts{};
  std::vector<std::string> materials{};
  std::vector<std::int32_t> indices{};
  std::vector<float> permittivities{};
};

/// A later object replaces an earlier one.
struct Object {
  std::variant<Box, Sphere, Cylinder, Prism, Wire, Surface, Voxels> shape;
  std::string material{};
  bool smooth = true;  ///< Whether cells on its surface get an average.
  std::string name{}, origin{};
};

/// The material of each component of each cell, before any object: a place in Scene::materials,
/// or -1 for metal. x runs fastest, over as many entries as there are mesh lines.
using EdgeMaterials = std::array<std::vector<std::int32_t>, 6>;

/// A resistor, an inductor and a capacitor, of which those that are 0 are left out.
struct Lumped {
  Box box{};
  int axis = 2;  ///< Along which the current flows.
  double resistance = 0, inductance = 0, capacitance = 0;
  bool series = false;
  std::string name{}, origin{};
};

struct Waveform {
  enum class Kind {
    pulse,     ///< A sine under a Gaussian, 20 dB down at frequency -+ bandwidth / 2.
    gaussian,  ///< 20 dB down at `frequency`.
    ricker,    ///< Strongest at `frequency`.
    sine,      ///< Rises smoothly over six periods.
    samples,   ///< Interpolated, and zero outside them.
  };
  Kind kind = Kind::pulse;
  double frequency = 0;
  double bandwidth = 0;  ///< 0 stands for `frequency`.
  double delay = 0;
  std::vector<double> samples{};
  double interval = 0;  ///< Between samples.
};

/// A dipole (A m), a line (A), a sheet (A/m) or a volume (A/m^2) of current, by the extent of its
/// box. A magnetic one has V in place of A.
struct Current {
  Box box{};
  Point amplitude{};
  bool magnetic = false;
  bool anywhere = false;  ///< Whether it may lie in metal or an absorber, which is usually a slip.
};

/// A voltage across a gap, behind a resistor. With none, it is forced. Its positive end is the high
/// one.
struct Voltage {
  Box box{};
  int axis = 2;
  double amplitude = 1;
  double resistance = 0;
};

/// The box holds the total field, and the rest only what is scattered.
struct PlaneWave {
  Box box{};
  Point direction{};
  Point field{};  ///< E, in V/m.
};

struct Source {
  std::variant<Current, Voltage, PlaneWave> kind;
  Waveform waveform{};
  std::optional<int> run{};  ///< The only one of the scene's runs that has it.
  std::string name{}, origin{};
};

/// Each port that is `excited` gets a run of its own.
struct Port {
  enum class Kind { lumped, microstrip, coaxial, waveguide };
  Kind kind = Kind::lumped;
  /// A lumped port's gap. For the others a piece of their line, which is fed at the back and
  /// measured at the front: between ground and strip, around the dielectric, or inside the walls.
  Box box{};
  int axis = 0;  ///< Of a lumped port's voltage, or along a line.
  int sign = 1;  ///< The way along it to the positive terminal, or to the device.
  int strip_axis = 2, strip_sign = 1;  ///< The way from the ground to a microstrip.
  std::array<int, 2> mode{1, 0};       ///< TE, with the first index along the wider side.
  double impedance = 50;               ///< Of reference. A waveguide has its own.
  std::optional<double> reference{};   ///< The plane that S is moved to, along `axis`.
  bool excited = true;
  std::string name{}, origin{};
};

/// Ex, Ey, Ez, Hx, Hy and Hz are 0 to 5.
using Components = std::vector<int>;

/// All components at a point, at every step.
struct Probe {
  Point at{};
  /// Whether to give the components of the cell that starts there, each in its own place.
  bool staggered = false;
};

struct Snapshots {
  std::optional<Box> box{};  ///< By default the whole domain.
  Components components{0, 1, 2};
  std::vector<double> times{};
  double interval = 0;  ///< In place of `times`. With neither there is one, at the end.
  int stride = 1;       ///< In cells.
};

/// A running Fourier transform.
struct Spectra {
  std::optional<Box> box{};
  std::vector<double> frequencies{};
  Components components{0, 1, 2, 3, 4, 5};
  int stride = 1;
};

/// The power through a plane, along its axis, or out of a box.
struct Flux {
  Box box{};
  std::vector<double> frequencies{};
};

struct FarField {
  std::optional<Box> box{};  ///< By default just inside the absorbers.
  std::vector<double> frequencies{};
  std::vector<double> theta{}, phi{};  ///< In degrees; by default every 2 and every 5.
  /// Whether the low wall along z is the ground. Other walls are planes of symmetry.
  bool over_ground = false;
};

/// The permittivity and the metal in a plane.
struct Slice {
  int axis = 2;
  double position = 0;
};

struct Monitor {
  std::string name;
  std::variant<Probe, Snapshots, Spectra, Flux, FarField, Slice> kind;
  std::optional<int> run{};
  std::string origin{};
};

struct Timing {
  /// A run ends at the first of these that is set. With none, `decay` is 50.
  double duration = 0;
  std::int64_t steps = 0;
  double decay = 0;  ///< In dB of energy, below its peak.
  /// The step, or its share of the largest stable one. By default that is 0.99.
  double step = 0, courant = 0;
  std::int64_t energy_interval = 240;  ///< In steps.
  /// Whether spectra are divided by that of the first source's waveform.
  bool normalize = true;
  std::string origin{};
};

struct Scene {
  Mesh mesh{};
  Boundaries boundaries{};
  Timing timing{};
  Precision precision = Precision::float32;
  std::string background = "vacuum";
  std::vector<Material> materials{};
  std::shared_ptr<const EdgeMaterials> edge_materials{};  ///< In place of the background.
  std::vector<Object> objects{};
  std::vector<Lumped> lumped{};
  std::vector<Source> sources{};
  std::vector<Port> ports{};
  std::vector<double> port_frequencies{};
  std::vector<Monitor> monitors{};
};

}  // namespace undula::fdtd

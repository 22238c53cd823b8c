#include "fdtd/digest.hpp"

#include <ranges>

#include "core/fingerprint.hpp"

namespace undula::fdtd {
namespace {

class Digest {
 public:
  std::uint64_t hash = fingerprint({});

  template <class... Parts>
  void operator()(const Parts&... parts) {
    (add(parts), ...);
  }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      hash = fingerprint({reinterpret_cast<const char*>(&value), sizeof value}, hash);
    } else if constexpr (std::ranges::range<T>) {
      add(std::uint64_t{value.size()});
      for (const auto& item : value) add(item);
    } else if constexpr (requires { value.index(); }) {
      add(std::uint64_t{value.index()});
      std::visit(*this, value);
    } else if constexpr (requires { *value; }) {
      add(static_cast<bool>(value));
      if (value) add(*value);
    } else {
      members(value);
    }
  }

  void members(const Box& x) { (*this)(x.low, x.high); }
  void members(const Mesh& x) {
    (*this)(x.domain, x.cell, x.lines, x.frequency, x.cells_per_wavelength, x.grading, x.conformal);
  }
  void members(const Boundaries& x) {
    (*this)(x.walls, x.absorber_cells, x.bloch_vector, x.profile);
  }
  void members(const Grade& x) { (*this)(x.least, x.most, x.power, x.reversed); }
  void members(const AbsorberProfile& x) { (*this)(x.conductivity, x.kappa, x.alpha); }
  void members(const Timing& x) {
    (*this)(x.duration, x.steps, x.decay, x.step, x.courant, x.energy_interval, x.normalize);
  }
  void members(const Pole& x) { (*this)(x.stiffness, x.friction, x.inertia); }
  void members(const Material& x) {
    (*this)(x.name, x.permittivity, x.permeability, x.conductivity, x.magnetic_conductivity,
            x.poles, x.loss_tangent, x.thickness);
  }
  void members(const Sphere& x) { (*this)(x.center, x.radius); }
  void members(const Cylinder& x) { (*this)(x.from, x.to, x.radius); }
  void members(const Prism& x) { (*this)(x.corners, x.axis, x.low, x.high); }
  void members(const Wire& x) { (*this)(x.points); }
  void members(const Surface& x) { (*this)(x.triangles); }
  void members(const Voxels& x) {
    (*this)(x.box, x.counts, x.materials, x.indices, x.permittivities);
  }
  void members(const Object& x) { (*this)(x.shape, x.material, x.smooth); }
  void members(const Lumped& x) {
    (*this)(x.box, x.axis, x.resistance, x.inductance, x.capacitance, x.series);
  }
  void members(const Waveform& x) {
    (*this)(x.kind, x.frequency, x.bandwidth, x.delay, x.samples, x.interval);
  }
  void members(const Current& x) { (*this)(x.box, x.amplitude, x.magnetic); }
  void members(const Voltage& x) { (*this)(x.box, x.axis, x.amplitude, x.resistance); }
  void members(const PlaneWave& x) { (*this)(x.box, x.direction, x.field); }
  void members(const Source& x) { (*this)(x.kind, x.waveform, x.run); }
  void members(const Port& x) {
    (*this)(x.kind, x.box, x.axis, x.sign, x.strip_axis, x.strip_sign, x.mode, x.impedance,
            x.reference, x.excited, x.name);
  }
  void members(const Probe& x) { (*this)(x.at, x.staggered); }
  void members(const Snapshots& x) { (*this)(x.box, x.components, x.times, x.interval, x.stride); }
  void members(const Spectra& x) { (*this)(x.box, x.frequencies, x.components, x.stride); }
  void members(const Flux& x) { (*this)(x.box, x.frequencies); }
  void members(const FarField& x) { (*this)(x.box, x.frequencies, x.theta, x.phi, x.over_ground); }
  void members(const Slice& x) { (*this)(x.axis, x.position); }
  void members(const Monitor& x) { (*this)(x.name, x.kind, x.run); }
};

}  // namespace

std::uint64_t digest(const Scene& s) {
  Digest digest;
  digest(s.mesh, s.boundaries, s.timing, s.precision, s.background, s.materials, s.edge_materials,
         s.objects, s.lumped, s.sources, s.ports, s.port_frequencies, s.monitors);
  return digest.hash;
}

}  // namespace undula::fdtd

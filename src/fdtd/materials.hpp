#pragma once

#include <complex>
#include <map>
#include <undula/scene.hpp>

#include "fdtd/blame.hpp"
#include "fdtd/physics.hpp"

namespace undula::fdtd {

// Where the sources are within 20 dB of their peak.
struct Band {
  double low = 0, high = 0;
};

// A material as cells have it. A sheet's conductivity and poles are times its thickness.
struct Substance {
  Point permittivity{1, 1, 1}, permeability{1, 1, 1};
  Point conductivity{}, magnetic_conductivity{};
  std::vector<Pole> poles{};
  bool is_sheet = false;

  const Point& constant(Field field) const {
    return field == kElectric ? permittivity : permeability;
  }
  const Point& loss(Field field) const {
    return field == kElectric ? conductivity : magnetic_conductivity;
  }
  // The real part of the refractive index, in the slowest direction. Conductors count without
  // their conductivity, since nobody meshes their skin.
  double index(double frequency) const;
};

std::complex<double> susceptibility(const Pole& pole, double frequency);

// The scene's materials come first, after the two that are always there.
class Materials {
 public:
  static constexpr int kMetal = 0;
  static constexpr int kVacuum = 1;
  static constexpr int kFirstOwn = 2;

  // Loss tangents and sheets are fitted over the band.
  Materials(const std::vector<Material>& materials, const Band& band);

  int number(const std::string& name, const Blame& blame) const;
  int add(Substance substance);
  const Substance& operator[](int number) const { return all_[number]; }
  int count() const { return static_cast<int>(all_.size()); }

 private:
  std::vector<Substance> all_;
  std::map<std::string, int> numbers_;
};

}  // namespace undula::fdtd

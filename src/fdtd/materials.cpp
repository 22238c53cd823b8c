#include "fdtd/materials.hpp"

#include <algorithm>
#include <functional>

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

using Complex = std::complex<double>;

constexpr size_t kMostPoles = 16;

// The weights, none negative, with which `basis` comes nearest to `target` in relative terms over
// the band. With `imaginary_only`, real parts do not count.
std::vector<double> fit(const std::vector<Pole>& basis, const Band& band, bool imaginary_only,
                        const std::function<Complex(double)>& target) {
  constexpr int kPoints = 32;
  std::vector<std::vector<Complex>> columns(basis.size());
  std::vector<Complex> residual(kPoints, 1);
  for (int i = 0; i < kPoints; ++i) {
    const double frequency = band.low * std::pow(band.high / band.low, i / (kPoints - 1.0));
    for (size_t k = 0; k < basis.size(); ++k) {
      const Complex term = susceptibility(basis[k], frequency);
      columns[k].push_back((imaginary_only ? Complex(0, term.imag()) : term) / target(frequency));
    }
  }
  std::vector<double> weights(basis.size());
  for (size_t round = 0; round < 2000 * basis.size(); ++round) {
    const std::vector<Complex>& column = columns[round % basis.size()];
    double along = 0;
    double square = 0;
    for (int i = 0; i < kPoints; ++i) {
      along += (std::conj(column[i]) * residual[i]).real();
      square += std::norm(column[i]);
    }
    double& weight = weights[round % basis.size()];
    const double change = std::max(along / square, -weight);
    weight += change;
    for (int i = 0; i < kPoints; ++i) residual[i] -= change * column[i];
  }
  return weights;
}

// Angular frequencies, at most `spacing` times one another, over the band and `beyond` times
// further.
std::vector<double> corners(const Band& band, double beyond, double spacing) {
  const double ratio = band.high / band.low * beyond * beyond;
  const int count = std::max(1, static_cast<int>(std::ceil(std::log(ratio) / std::log(spacing))));
  std::vector<double> all(count);
  for (int k = 0; k < count; ++k)
    all[k] = 2 * kPi * band.low / beyond * std::pow(ratio, (k + 0.5) / count);
  return all;
}

// Adds the poles, of which the first is a conductivity of 1 S/m.
void add_fitted(Substance& substance, const std::vector<Pole>& basis,
                const std::vector<double>& weights) {
  for (double& part : substance.conductivity) part += weights[0];
  for (size_t k = 1; k < basis.size(); ++k) {
    if (weights[k] == 0) continue;
    substance.poles.push_back({basis[k].stiffness / weights[k], basis[k].friction / weights[k],
                               basis[k].inertia / weights[k]});
  }
}

// A constant loss tangent needs a permittivity that falls a little with frequency. It has its given
// value in the middle of the band.
void add_loss_tangent(Substance& substance, double tangent, const Band& band) {
  const double loss =
      tangent *
      (substance.permittivity[0] + substance.permittivity[1] + substance.permittivity[2]) / 3;
  std::vector<Pole> basis{{0, kVacuumPermittivity, 0}};
  for (const double corner : corners({1.5 * band.low, 1.5 * band.high}, 1.3, 7))
    basis.push_back(Pole::debye(1, 1 / corner));
  const auto weights =
      fit(basis, band, true, [&](double /*frequency*/) { return Complex(0, -loss); });
  add_fitted(substance, basis, weights);
  for (size_t k = 1; k < basis.size(); ++k) {
    for (double& part : substance.permittivity)
      part -= weights[k] * susceptibility(basis[k], (band.low + band.high) / 2).real();
  }
}

// With the same field on both faces, a sheet's admittance is  2 sigma tanh(gamma t / 2) / gamma.
Substance conducting_sheet(double conductivity, double thickness, const Band& band) {
  std::vector<Pole> basis{{0, kVacuumPermittivity, 0}};
  for (const double corner : corners(band, 5, 3.5))
    basis.push_back({0, kVacuumPermittivity, kVacuumPermittivity / corner});
  Substance sheet{.is_sheet = true};
  add_fitted(sheet, basis, fit(basis, band, false, [&](double frequency) {
               const Complex omega(0, 2 * kPi * frequency);
               const Complex gamma = std::sqrt(omega * kVacuumPermeability * conductivity);
               return 2 * conductivity * std::tanh(gamma * thickness / 2.0) /
                      (gamma * omega * kVacuumPermittivity);
             }));
  return sheet;
}

Substance substance_of(const Material& material, const Band& band) {
  const Blame blame(material.origin, "material", material.name);
  for (int a = 0; a < 3; ++a) {
    blame.require(material.permittivity[a] > 0,
                  "has a permittivity of {}, which is unstable; give a metal a Drude pole",
                  material.permittivity[a]);
    blame.require_positive(material.permittivity[a], "permittivity");
    blame.require_positive(material.permeability[a], "permeability");
    blame.require_not_negative(material.conductivity[a], "conductivity");
    blame.require_not_negative(material.magnetic_conductivity[a], "magnetic conductivity");
  }
  blame.require_not_negative(material.loss_tangent, "loss tangent");
  blame.require_not_negative(material.thickness, "thickness");
  blame.require(material.poles.size() <= kMostPoles, "has {} poles, and the limit is {}",
                material.poles.size(), kMostPoles);
  for (const Pole& pole : material.poles) {
    const double sum = pole.stiffness + pole.friction + pole.inertia;
    blame.require(std::min({pole.stiffness, pole.friction, pole.inertia}) >= 0,
                  "has a pole with a negative strength or damping, which is unstable");
    blame.require(std::isfinite(sum) && pole.friction + pole.inertia > 0,
                  "has a pole whose strength, time or frequency is zero or not finite");
  }
  if (material.thickness > 0) {
    blame.require_positive(material.conductivity[0], "conductivity, as a sheet");
    return conducting_sheet(material.conductivity[0], material.thickness, band);
  }
  Substance substance{material.permittivity, material.permeability, material.conductivity,
                      material.magnetic_conductivity, material.poles};
  if (material.loss_tangent > 0) add_loss_tangent(substance, material.loss_tangent, band);
  blame.require(
      std::ranges::min(substance.permittivity) > 0.1 * std::ranges::min(material.permittivity),
      "has a loss tangent of {}, too high to hold over the band; give a conductivity or poles",
      material.loss_tangent);
  return substance;
}

}  // namespace

Complex susceptibility(const Pole& pole, double frequency) {
  const double omega = 2 * kPi * frequency;
  return 1.0 / Complex(pole.stiffness - omega * omega * pole.inertia, omega * pole.friction);
}

double Substance::index(double frequency) const {
  if (is_sheet) return 1;
  Complex whole = std::ranges::max(permittivity);
  for (const Pole& pole : poles) whole += susceptibility(pole, frequency);
  const double tangent = std::ranges::max(conductivity) /
                         (2 * kPi * frequency * kVacuumPermittivity * std::abs(whole));
  if (tangent < 10) whole -= Complex(0, tangent * std::abs(whole));
  const double index = std::sqrt(whole * std::ranges::max(permeability)).real();
  return std::isfinite(index) ? index : 1;
}

Materials::Materials(const std::vector<Material>& materials, const Band& band)
    : all_(kFirstOwn), numbers_{{"pec", kMetal}, {"vacuum", kVacuum}, {"air", kVacuum}} {
  const Band fitted{std::max(band.low, band.high / 30), band.high};
  for (const Material& material : materials) {
    const int number = add(substance_of(material, fitted));
    Blame(material.origin, "material", material.name)
        .require(material.name.empty() || numbers_.emplace(material.name, number).second,
                 "is defined already");
  }
}

int Materials::number(const std::string& name, const Blame& blame) const {
  const auto found = numbers_.find(name);
  if (found != numbers_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : numbers_) {
    if (names.size() < 20) names.push_back(entry.first);
  }
  throw Error(
      ErrorKind::invalid_input,
      blame.say("is of \"{}\", which is none of the materials: {}", name, fmt::join(names, ", ")));
}

int Materials::add(Substance substance) {
  all_.push_back(std::move(substance));
  return count() - 1;
}

}  // namespace undula::fdtd

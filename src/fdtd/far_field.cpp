#include "fdtd/far_field.hpp"

#include "core/units.hpp"
#include "fdtd/requests.hpp"

namespace undula::fdtd {
namespace {

std::vector<double> angles(const std::vector<double>& given, int step, int last) {
  std::vector<double> all = given;
  for (int angle = 0; given.empty() && angle <= last; angle += step) all.push_back(angle);
  return all;
}

}  // namespace

Radiation::Radiation(const Model& model, const Monitor& monitor, const Kernels& kernels)
    : model_(model),
      far_(std::get<FarField>(monitor.kind)),
      kernels_(kernels),
      theta_(angles(far_.theta, 2, far_.over_ground ? 90 : 180)),
      phi_(angles(far_.phi, 5, 355)) {
  const Substance& around =
      model.materials[model.materials.number(model.scene.background, blame_for(monitor))];
  index_ = std::sqrt(around.permittivity[0] * around.permeability[0]);
  impedance_ = kVacuumImpedance * around.permeability[0] / index_;
  for (const double theta : theta_) {
    for (const double phi : phi_)
      directions_.push_back({std::sin(theta * kDegree) * std::cos(phi * kDegree),
                             std::sin(theta * kDegree) * std::sin(phi * kDegree),
                             std::cos(theta * kDegree)});
  }
  for (int a = 0; a < 3; ++a) {
    std::map<int64_t, size_t> known;
    for (const Point& direction : directions_) {
      const auto [found, is_new] =
          known.try_emplace(std::llround(direction[a] * 1e11), known.size());
      if (is_new) cosines_[a].push_back(direction[a]);
      cosine_of_[a].push_back(found->second);
    }
    const Axis& axis = model.grid.axes[a];
    for (const int side : {0, 1}) {
      if (axis.walls[side] != Wall::absorber)
        mirrors_.push_back(
            {a, side == 0 ? axis.lines.front() : axis.lines.back(), axis.walls[side] == Wall::pec});
    }
  }
  for (auto& vectors : vectors_) vectors.resize(far_.frequencies.size() * directions_.size());
}

// The phase splits by axis. The device sums along the axis with the fewest distinct cosines, which
// leaves the host a sum over rows.
std::array<std::vector<Complex>, 2> Radiation::integrals(const Tap& tap,
                                                         std::span<const Complex> values,
                                                         double wave_number) const {
  const Index3 counts = tap.points().high;
  const int normal = static_cast<int>(std::ranges::min_element(counts) - counts.begin());
  int inner = (normal + 1) % 3;
  int outer = (normal + 2) % 3;
  if (cosines_[outer].size() < cosines_[inner].size()) std::swap(inner, outer);
  const auto phases = [&](int a) {
    std::vector<Complex> all;
    for (const double place : tap.places[a]) {
      for (const double cosine : cosines_[a])
        all.push_back(std::polar(1.0, wave_number * place * cosine));
    }
    return all;
  };
  const Index3 strides{1, counts[0], counts[0] * counts[1]};
  const int64_t rows = round_up(2 * counts[outer], kProjectedRows);
  double largest = std::numeric_limits<double>::min();
  for (const Complex value : values)
    largest = std::max({largest, std::abs(value.real()), std::abs(value.imag())});
  std::vector<Complex> matrix(rows * counts[inner]);
  for (int64_t row = 0; row < 2 * counts[outer]; ++row) {
    for (int64_t i = 0; i < counts[inner]; ++i)
      matrix[row * counts[inner] + i] =
          values[row / counts[outer] * tap.points().count() + row % counts[outer] * strides[outer] +
                 i * strides[inner]] /
          largest;
  }
  const Device& device = kernels_.device();
  const auto on_device = [&](const std::vector<Complex>& numbers) {
    return real_buffer(device, kernels_.precision(),
                       {reinterpret_cast<const double*>(numbers.data()), 2 * numbers.size()});
  };
  const int64_t distinct = std::ssize(cosines_[inner]);
  const std::array buffers{Buffer(device, rows * distinct * complex_bytes(kernels_.precision())),
                           on_device(matrix), on_device(phases(inner))};
  kernels_[kProject].launch(
      rows / kProjectedRows * ceil_div(distinct, kItemsPerGroup),
      rows * distinct * counts[inner] / 8,
      {buffers[0].pointer(), buffers[1].pointer(), buffers[2].pointer(), distinct, counts[inner]});
  const auto projected =
      download_reals(device, kernels_.precision(), buffers[0].pointer(), 2 * rows * distinct);
  const std::vector<Complex> along_outer = phases(outer);
  const std::vector<Complex> along_normal = phases(normal);
  std::array<std::vector<Complex>, 2> sums;
  for (const Field field : {kElectric, kMagnetic}) {
    sums[field].resize(directions_.size());
    for (int64_t j = 0; j < counts[outer]; ++j) {
      const double* const row = &projected[2 * (field * counts[outer] + j) * distinct];
      const Complex* const turns = &along_outer[j * cosines_[outer].size()];
      for (size_t d = 0; d < directions_.size(); ++d)
        sums[field][d] +=
            Complex(row[2 * cosine_of_[inner][d]], row[2 * cosine_of_[inner][d] + 1]) *
            turns[cosine_of_[outer][d]];
    }
    for (size_t d = 0; d < directions_.size(); ++d)
      sums[field][d] *= largest * along_normal[cosine_of_[normal][d]];
  }
  return sums;
}

// With the pair's weights,  J = -H  along E  and  M = -E  along H.
void Radiation::add(const WeightedTap& electric, int magnetic_component,
                    const std::array<std::vector<Complex>, 2>& fields) {
  const size_t points = electric.weights.size();
  const std::array axes{electric.tap.component, magnetic_component - 3};
  for (size_t f = 0; f < far_.frequencies.size() && points > 0; ++f) {
    std::vector<Complex> currents;
    for (const Field field : {kElectric, kMagnetic}) {
      for (size_t i = 0; i < points; ++i)
        currents.push_back(-electric.weights[i] * fields[1 - field][f * points + i] *
                           (field == kElectric ? impedance_ : 1));
    }
    for (unsigned image = 0; image < 1U << mirrors_.size(); ++image) {
      Tap tap = electric.tap;
      std::array<double, 2> signs{1, 1};
      for (size_t m = 0; m < mirrors_.size(); ++m) {
        if ((image >> m & 1) == 0) continue;
        const Mirror& mirror = mirrors_[m];
        for (double& place : tap.places[mirror.axis]) place = 2 * mirror.place - place;
        // An electric wall keeps the J that is normal to it, and the M that is not.
        for (const Field field : {kElectric, kMagnetic})
          signs[field] *=
              (axes[field] == mirror.axis) == (mirror.is_electric == (field == kElectric)) ? 1 : -1;
      }
      const auto sums =
          integrals(tap, currents, 2 * kPi * far_.frequencies[f] * index_ / kLightSpeed);
      for (const Field field : {kElectric, kMagnetic}) {
        for (size_t d = 0; d < directions_.size(); ++d)
          vectors_[field][f * directions_.size() + d][axes[field]] += signs[field] * sums[field][d];
      }
    }
  }
}

void Radiation::write(Output& output, std::span<const double> power,
                      std::span<const double> accepted, std::span<const double> incident) const {
  // The powers are those of the part that was stepped.
  const double wholes =
      std::exp2(static_cast<double>(mirrors_.size()) - (far_.over_ground ? 1 : 0));
  std::array<std::vector<Complex>, 2> fields;
  std::map<std::string, std::vector<double>> patterns;
  std::vector<double> efficiency;
  for (size_t f = 0, k = 0; f < far_.frequencies.size(); ++f) {
    const Complex factor(0, far_.frequencies[f] * index_ / (2 * kLightSpeed));
    if (!accepted.empty()) efficiency.push_back(power[f] / accepted[f]);
    for (const double theta : theta_) {
      for (const double phi : phi_) {
        const auto across = [&](Field field) {
          const auto& v = vectors_[field][k];
          const auto [c, s] = std::array{std::cos(phi * kDegree), std::sin(phi * kDegree)};
          return std::array{
              (v[0] * c + v[1] * s) * std::cos(theta * kDegree) - v[2] * std::sin(theta * kDegree),
              v[1] * c - v[0] * s};
        };
        const double is_above = far_.over_ground && std::cos(theta * kDegree) < -1e-12 ? 0 : 1;
        const Complex e_theta = fields[0].emplace_back(
            -is_above * factor * (across(kMagnetic)[1] + across(kElectric)[0]));
        const Complex e_phi = fields[1].emplace_back(is_above * factor *
                                                     (across(kMagnetic)[0] - across(kElectric)[1]));
        ++k;
        const double all_round =
            4 * kPi * (std::norm(e_theta) + std::norm(e_phi)) / (2 * impedance_);
        patterns["directivity"].push_back(all_round / (wholes * power[f]));
        if (!accepted.empty()) patterns["gain"].push_back(all_round / (wholes * accepted[f]));
        if (!incident.empty()) patterns["cross_section"].push_back(all_round / incident[f]);
        const double right = std::abs(e_theta + Complex(0, 1) * e_phi);
        const double left = std::abs(e_theta - Complex(0, 1) * e_phi);
        patterns["axial_ratio"].push_back(right == left ? std::numeric_limits<double>::infinity()
                                                        : (right + left) / std::abs(right - left));
      }
    }
  }
  output.coordinates("theta", "deg", theta_);
  output.coordinates("phi", "deg", phi_);
  const Output::Axes axes{"frequency", "theta", "phi"};
  const std::string unit = model_.scene.timing.normalize ? "V" : "V/Hz";
  output.put("e_theta", unit, axes, fields[0]);
  output.put("e_phi", unit, axes, fields[1]);
  for (const auto& [name, values] : patterns)
    output.put(name, name == "cross_section" ? "m^2" : "", axes, values);
  if (!accepted.empty()) output.put("efficiency", "", {"frequency"}, efficiency);
}

}  // namespace undula::fdtd

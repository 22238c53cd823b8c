#include "fdtd/lines.hpp"

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

// The lowest and the mean of permittivity times permeability on a wall.
std::array<double, 2> squared_indices(const Model& model, int axis, int side) {
  const Cells all = model.grid.all();
  const int64_t layer = side == 0 ? 0 : model.grid.axes[axis].cells() - 1;
  Cells samples = all.along(axis, 0, 1);
  for (int64_t& end : samples.high) end = std::min<int64_t>(end, 256);
  std::vector<double> numbers;  // For each sample, the product and whether it is open.
  samples.for_each([&](Index3 at) {
    for (int a = 0; a < 3; ++a)
      at[a] = a == axis ? layer : (2 * at[a] + 1) * all.high[a] / (2 * samples.high[a]);
    numbers.resize(numbers.size() + 2);
    if (!model.raster.owns(at)) return;
    const Medium& electric = model.raster.medium(axis, at);
    numbers.end()[-2] = electric.constant * model.raster.medium(3 + (axis + 1) % 3, at).constant;
    numbers.back() = electric.open;
  });
  model.slab.ranks.reduce(numbers, Ranks::Reduction::sum);
  double least = std::numeric_limits<double>::infinity();
  double sum = 0;
  for (size_t i = 0; i < numbers.size(); i += 2) {
    if (numbers[i + 1] > 0) least = std::min(least, numbers[i]);
    sum += numbers[i];
  }
  return {std::isfinite(least) ? least : 1, sum / static_cast<double>(samples.count())};
}

double graded(const Grade& grade, double most, double depth) {
  return std::lerp(grade.least, most, std::pow(grade.reversed ? 1 - depth : depth, grade.power));
}

// An absorber stretches its axis by  kappa + sigma / (alpha + i omega).  These are per step.
struct Stretch {
  double sigma, kappa, alpha;
};

// By default it suits the thinnest medium on its wall, and is stronger than it need be in the rest.
// Alpha lets slow and evanescent fields settle, and falls to zero at the back.
Stretch stretch_at(const Model& model, double depth, double slope,
                   const std::array<double, 2>& squares) {
  const auto& given = model.scene.boundaries.profile;
  if (!given) {
    constexpr double kPower = 3;
    constexpr double kStrength = 0.6;
    constexpr double kShift = 0.1;  // Of the sources' highest frequency.
    return {kStrength * (kPower + 1) * slope / std::sqrt(squares[0]) * std::pow(depth, kPower), 1,
            kShift * 2 * kPi * model.band.high * model.step * (1 - depth)};
  }
  const double unit = model.step / kVacuumPermittivity;
  const Grade& sigma = given->conductivity;
  const double most =
      sigma.most > 0 ? sigma.most : 0.8 * (sigma.power + 1) * slope / std::sqrt(squares[1]) / unit;
  return {unit * graded(sigma, most, depth), graded(given->kappa, given->kappa.most, depth),
          unit * graded(given->alpha, given->alpha.most, depth)};
}

}  // namespace

void fill_lines(const Model& model, Lattice& lattice) {
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = model.grid.axes[a];
    if (axis.is_flat()) continue;
    const std::array squares{squared_indices(model, a, 0), squared_indices(model, a, 1)};
    const int own = model.grid.lattice_axis(a);
    const int64_t first = (own == 2 ? model.slab.first : 0) - axis.ghosts;
    for (int64_t i = first; i < first + lattice.size[own]; ++i) {
      for (const Field field : {kElectric, kMagnetic}) {
        const bool half = field == kMagnetic;
        if (!axis.is_free(i, half)) continue;
        const auto line = [&](int which) -> double& {
          return lattice.line(own, field, which, i - first);
        };
        const double slope = line(kSlope) = kLightSpeed * model.step / axis.span(i, half);
        const double place = static_cast<double>(i) + (half ? 0.5 : 0);
        for (const int side : {0, 1}) {
          const double cells = axis.absorbers[side];
          const double depth =
              cells - (side == 0 ? place : static_cast<double>(axis.cells()) - place);
          if (cells == 0 || depth <= 0) continue;
          // By the trapezoidal rule, with the part that acts at once in the slope.
          const auto [sigma, kappa, alpha] = stretch_at(model, depth / cells, slope, squares[side]);
          const double rate = sigma / kappa + alpha;
          const double direct = -sigma / (kappa * kappa * (2 + rate));
          line(kSlope) = slope * (1 / kappa + direct);
          line(kPsiDecay) = (2 - rate) / (2 + rate);
          line(kPsiGain) = slope * direct * (1 + line(kPsiDecay));
        }
      }
    }
  }
}

}  // namespace undula::fdtd

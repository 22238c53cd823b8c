// With time in steps and currents as changes of E, the trapezoidal rule gives
//   epsilon (E' - E) + (s + g) (E' + E) / 2 + u + v = curl H.
// A pole with  m j' + r j + k p = E  and  p' = j  has the mean current  u + v + g (E' + E) / 2,
// where g = 1 / (2 m + r + k / 2), u = 2 m g j and v = -k g p. The state that is kept is u and v less
// what the newest E has put into them, so that it can be advanced before E is.
#include "fdtd/coefficients.hpp"

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

struct PoleSteps {
  double conductance;            // g
  double direct;                 // The current, per E, that the state leaves out.
  std::array<double, 4> second;  // For `polarize`, with v and u.
  std::array<double, 2> first;   // The same, if one of them is always zero.
};

PoleSteps steps_of(const Pole& pole, double weight, double step) {
  const double inertia = pole.inertia / (step * step);
  const double g = 1 / (2 * inertia + pole.friction / step + pole.stiffness / 2);
  const double alpha = 4 * inertia * g;
  const double beta = -pole.stiffness * g;
  const double half = weight * g / 2;
  const double direct = (alpha + beta) * half;
  const double into_v = beta * (direct + 2 * half);
  const double into_u = alpha * direct;
  return {weight * g, direct, {beta, into_v, alpha, into_u}, {beta + (inertia > 0 ? alpha - 2 : 0), into_v + into_u}};
}

struct Update {
  double decay = 1, gain = 0;
  std::vector<PoleSteps> poles{};
};

// A cut edge holds E times its open share, and a cut face has less area to turn its H.
Update update_of(const Medium& medium, Field field, const Model& model) {
  if (medium.open == 0) return {};
  double loss = medium.loss * model.step / (field == kElectric ? kVacuumPermittivity : kVacuumPermeability);
  double direct = 0;
  Update update;
  for (const Medium::Part& part : medium.parts) {
    if (part.weight == 0) continue;
    for (const Pole& pole : model.materials[part.substance].poles) {
      const PoleSteps& steps = update.poles.emplace_back(steps_of(pole, part.weight / medium.open, model.step));
      loss += steps.conductance * medium.open;
      direct += steps.direct * medium.open;
    }
  }
  const double whole = medium.constant + loss / 2;
  update.decay = (medium.constant - loss / 2 - direct) / whole;
  update.gain = (field == kElectric ? medium.open : 1 / medium.open) / whole;
  return update;
}

Physics physics_of(const Model& model) {
  Physics physics;
  const Palettes& palettes = model.raster.palettes;
  for (const Kind& kind : palettes.kinds.values) {
    for (int c = 0; c < 6; ++c) {
      const Medium& medium = palettes.media.values[kind[c]];
      int poles = 0;
      for (const Medium::Part& part : medium.parts) {
        if (part.weight == 0 || medium.open == 0) continue;
        for (const Pole& pole : model.materials[part.substance].poles) {
          ++poles;
          if (pole.inertia > 0 && pole.stiffness > 0) physics.pole_order = 2;
        }
      }
      physics.poles = std::max(physics.poles, poles);
      const Response response = poles > 0 || (medium.loss > 0 && medium.open > 0) ? Response::lossy
                                : medium.constant != 1 || medium.open != 1        ? Response::lossless
                                                                                  : Response::vacuum;
      physics.response[c / 3] = std::max(physics.response[c / 3], response);
    }
  }
  return physics;
}

// The lowest refractive index on a wall. The absorber is matched to that, and is stronger than it
// need be in the rest.
double index_at_wall(const Model& model, int axis, int side) {
  const Cells all = model.grid.all();
  const int64_t layer = side == 0 ? 0 : model.grid.axes[axis].cells() - 1;
  double least = std::numeric_limits<double>::infinity();
  Cells samples = all.along(axis, 0, 1);
  for (int64_t& end : samples.high) end = std::min<int64_t>(end, 33);
  samples.for_each([&](Index3 at) {
    for (int a = 0; a < 3; ++a) at[a] = a == axis ? layer : (2 * at[a] + 1) * all.high[a] / (2 * samples.high[a]);
    const Medium& electric = model.raster.medium(axis, at);
    if (electric.open > 0) least = std::min(least, electric.constant * model.raster.medium(3 + (axis + 1) % 3, at).constant);
  });
  return std::isfinite(least) ? std::sqrt(least) : 1;
}

}  // namespace

double gain_of(const Medium& medium, Field field, const Model& model) { return update_of(medium, field, model).gain; }

void fill_table(const Model& model, std::span<const std::uint32_t> kinds, Lattice& lattice) {
  const Physics& physics = lattice.physics = physics_of(model);
  const Palettes& palettes = model.raster.palettes;
  lattice.table.assign(kinds.size() * physics.row_width(), 0);
  for (size_t i = 0; i < kinds.size(); ++i) {
    double* const row = lattice.table.data() + i * physics.row_width();
    for (int component = 0; component < 6; ++component) {
      const Field field = component / 3;
      if (physics.response[field] == Response::vacuum) continue;
      const int c = model.grid.lattice_axis(component % 3);
      const Update update = update_of(palettes.media.values[palettes.kinds.values[kinds[i]][component]], field, model);
      row[physics.gain_slot(field, c)] = update.gain;
      if (physics.response[field] == Response::lossy) row[physics.decay_slot(field, c)] = update.decay;
      for (size_t p = 0; p < update.poles.size(); ++p) {
        double* const slots = row + physics.first_pole_slot() + 2 * physics.pole_order * (3 * p + c);
        const PoleSteps& pole = update.poles[p];
        physics.pole_order == 1 ? std::ranges::copy(pole.first, slots).out : std::ranges::copy(pole.second, slots).out;
        // Rounded up, an undamped pole would grow.
        if (physics.pole_order == 2 && lattice.precision == Precision::float32 && static_cast<float>(slots[2]) > slots[2])
          slots[2] = std::nextafter(static_cast<float>(slots[2]), 0.0F);
      }
    }
  }
}

// An absorber stretches its axis by  1 + sigma / (alpha + i omega),  with sigma rising as a power of
// the depth. Alpha falls to zero at the back, and lets slow and evanescent fields settle.
void fill_lines(const Model& model, Lattice& lattice) {
  const double kOrder = getenv("XM") ? atof(getenv("XM")) : 3;
  const double kStrength = getenv("XS") ? atof(getenv("XS")) : 0.6;
  const double kShift = getenv("XA") ? atof(getenv("XA")) : 0.1;
  const double kKappa = getenv("XK") ? atof(getenv("XK")) : 1;
  const double reach = kLightSpeed * model.step;
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = model.grid.axes[a];
    if (axis.is_flat()) continue;
    const std::array indices{index_at_wall(model, a, 0), index_at_wall(model, a, 1)};
    for (int64_t i = -axis.ghosts; i < axis.indices() + axis.ghosts; ++i) {
      for (const Field field : {kElectric, kMagnetic}) {
        const bool half = field == kMagnetic;
        if (!axis.is_free(i, half)) continue;
        const auto line = [&](int which) -> double& { return lattice.line(model.grid.lattice_axis(a), field, which, i + axis.ghosts); };
        const double slope = line(kSlope) = reach / axis.span(i, half);
        const double place = static_cast<double>(i) + (half ? 0.5 : 0);
        for (const int side : {0, 1}) {
          const double cells = axis.absorbers[side];
          const double depth = cells - (side == 0 ? place : static_cast<double>(axis.cells()) - place);
          if (cells == 0 || depth <= 0) continue;
          const double grade = std::pow(depth / cells, kOrder);
          const double sigma = kStrength * (kOrder + 1) * slope / indices[side] * grade;
          const double kappa = 1 + (kKappa - 1) * grade;
          const double alpha = kShift * 2 * kPi * model.band.high * model.step * (1 - depth / cells);
          if (getenv("XT")) {
            const double rate = sigma / kappa + alpha;
            const double b = (1 - rate / 2) / (1 + rate / 2), c = -sigma / (kappa * kappa) / 2 / (1 + rate / 2);
            line(kPsiDecay) = b;
            line(kPsiGain) = slope * c * (1 + b) / b;
            line(kSlope) = slope * (1 / kappa + c) - line(kPsiGain);
            continue;
          }
          line(kPsiDecay) = std::exp(-sigma / kappa - alpha);
          line(kPsiGain) = slope * sigma / (sigma + kappa * alpha) / kappa * std::expm1(-sigma / kappa - alpha);
          line(kSlope) /= kappa;
        }
      }
    }
  }
}

}  // namespace undula::fdtd

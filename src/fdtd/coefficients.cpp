// With time in steps and currents as changes of E, the trapezoidal rule gives
//   epsilon (E' - E) + (s + g) (E' + E) / 2 + u + v = curl H.
// A pole with  m j' + r j + k p = E  and  p' = j  has the mean current  u + v + g (E' + E) / 2,
// where g = 1 / (2 m + r + k / 2), u = 2 m g j and v = -k g p. The state that is kept is u and v
// less what the newest E has put into them, so that it can be advanced before E is.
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
  return {weight * g,
          direct,
          {beta, into_v, alpha, into_u},
          {beta + (inertia > 0 ? alpha - 2 : 0), into_v + into_u}};
}

struct Update {
  double decay = 1, gain = 0;
  std::vector<PoleSteps> poles{};
};

// A cut edge holds E times its open share, and a cut face has less area to turn its H.
Update update_of(const Medium& medium, Field field, const Model& model) {
  if (medium.open == 0) return {};
  double loss =
      medium.loss * model.step / (field == kElectric ? kVacuumPermittivity : kVacuumPermeability);
  double direct = 0;
  Update update;
  for (const Medium::Part& part : medium.parts) {
    if (part.weight == 0) continue;
    for (const Pole& pole : model.materials[part.substance].poles) {
      const PoleSteps& steps =
          update.poles.emplace_back(steps_of(pole, part.weight / medium.open, model.step));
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
                                : medium.constant != 1 || medium.open != 1 ? Response::lossless
                                                                           : Response::vacuum;
      physics.response[c / 3] = std::max(physics.response[c / 3], response);
    }
  }
  std::array<double, 4> most{static_cast<double>(physics.response[0]),
                             static_cast<double>(physics.response[1]), 1.0 * physics.poles,
                             1.0 * physics.pole_order};
  model.slab.ranks.reduce(most, Ranks::Reduction::most);
  return {{static_cast<Response>(most[0]), static_cast<Response>(most[1])},
          static_cast<int>(most[2]),
          static_cast<int>(most[3])};
}

}  // namespace

double gain_of(const Medium& medium, Field field, const Model& model) {
  return update_of(medium, field, model).gain;
}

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
      const Update update = update_of(
          palettes.media.values[palettes.kinds.values[kinds[i]][component]], field, model);
      row[physics.gain_slot(field, c)] = update.gain;
      if (physics.response[field] == Response::lossy)
        row[physics.decay_slot(field, c)] = update.decay;
      for (size_t p = 0; p < update.poles.size(); ++p) {
        double* const slots =
            row + physics.first_pole_slot() + 2 * physics.pole_order * (3 * p + c);
        const PoleSteps& pole = update.poles[p];
        std::copy_n(physics.pole_order == 1 ? pole.first.data() : pole.second.data(),
                    2 * physics.pole_order, slots);
        // Rounded up, an undamped pole would grow.
        if (physics.pole_order == 2 && lattice.precision == Precision::float32 &&
            static_cast<float>(slots[2]) > slots[2])
          slots[2] = std::nextafter(static_cast<float>(slots[2]), 0.0F);
      }
    }
  }
}

}  // namespace undula::fdtd

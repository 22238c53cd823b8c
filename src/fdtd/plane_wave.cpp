// Where a curl reaches across the box's surface, it gets the incident field added or taken away.
// That field comes from a line of cells along the wave's direction, whose spacing gives it the
// grid's own dispersion to fourth order (Guiffaut and Mahdjoubi, 2000).
#include "core/units.hpp"
#include "fdtd/drives.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

constexpr int kLead = 3;  // Cells of the line before the box, and after it.

// Its columns are E at the nodes before a step, then H between them after its half of the step.
class IncidentLine final : public Signal {
 public:
  IncidentLine(std::vector<double> nodes, Waveform waveform, double step, double permittivity,
               double permeability)
      : nodes_(std::move(nodes)),
        used_(std::ssize(nodes_)),
        waveform_(std::move(waveform)),
        step_(step),
        constants_{permittivity, permeability} {
    const double last = nodes_.back() - nodes_[nodes_.size() - 2];
    for (int i = 0; i < kTail; ++i) nodes_.push_back(nodes_.back() + last);
    fields_.resize(2 * nodes_.size());
    strongest_ = 0.2 * kLightSpeed * step / (last * std::sqrt(permittivity * permeability));
  }

  int64_t columns() const override { return 2 * used_; }
  std::span<double> state() override { return fields_; }

  void next(int64_t step, std::span<double> values) override {
    const int64_t count = std::ssize(nodes_);
    double* const e = fields_.data();
    double* const h = e + count;
    e[0] = value_at(waveform_, static_cast<double>(step) * step_);
    const auto advance = [&](Field field, double& value, double place, double change,
                             double length) {
      const double depth = std::max(0.0, place - static_cast<double>(used_)) / kTail;
      const double loss = strongest_ * depth * depth * depth * depth;
      value = (value * (1 - loss) - kLightSpeed * step_ * change / (length * constants_[field])) /
              (1 + loss);
    };
    for (int64_t m = 0; m + 1 < count; ++m)
      advance(kMagnetic, h[m], static_cast<double>(m) + 0.5, e[m + 1] - e[m],
              nodes_[m + 1] - nodes_[m]);
    std::copy_n(e, used_, values.begin());
    std::copy_n(h, used_, values.begin() + used_);
    for (int64_t m = 1; m + 1 < count; ++m)
      advance(kElectric, e[m], static_cast<double>(m), h[m] - h[m - 1],
              (nodes_[m + 1] - nodes_[m - 1]) / 2);
  }

 private:
  static constexpr int kTail = 120;  // Cells in which the wave dies away.
  std::vector<double> nodes_;
  int64_t used_;
  Waveform waveform_;
  double step_;
  std::array<double, 2> constants_;
  double strongest_;
  std::vector<double> fields_;
};

class TotalField {
 public:
  TotalField(const PlaneWave& wave, const Blame& blame, const Grid& grid)
      : grid_(grid), blame_(blame) {
    const double length = std::sqrt(dot(wave.direction, wave.direction));
    blame.require_positive(length, "length of its direction");
    strength_ = std::sqrt(dot(wave.field, wave.field));
    blame.require_positive(strength_, "field");
    for (int a = 0; a < 3; ++a)
      direction_[a] = std::abs(wave.direction[a]) < 1e-12 * length ? 0 : wave.direction[a] / length;
    const double along = dot(direction_, wave.field);
    blame.require(std::abs(along) < 1e-3 * strength_,
                  "has a field that is not at right angles to its direction");
    for (int a = 0; a < 3; ++a) shape_[a] = wave.field[a] - along * direction_[a];
    for (int a = 0; a < 3; ++a)
      shape_[3 + a] = direction_[(a + 1) % 3] * shape_[(a + 2) % 3] -
                      direction_[(a + 2) % 3] * shape_[(a + 1) % 3];
    lines_ = grid.snapped(grid.clipped(wave.box, blame));
    for (int a = 0; a < 3; ++a) open_faces(a);
    for (int a = 0; a < 3; ++a) {
      const bool has_sides = !is_open_[(a + 1) % 3][0] || !is_open_[(a + 1) % 3][1] ||
                             !is_open_[(a + 2) % 3][0] || !is_open_[(a + 2) % 3][1];
      blame.require(direction_[a] == 0 || !has_sides || !is_open_[a][direction_[a] > 0 ? 1 : 0],
                    "has sides, so its box must end before the absorber along {}", kAxisNames[a]);
    }
    lay_line();
  }

  Drive drive(const Waveform& waveform, const Raster& raster, double step) const {
    Drive drive{.waveform = waveform, .terms = {}, .start = {}};
    std::array<std::optional<double>, 2> constants;
    for (int a = 0; a < 3; ++a) {
      for (const int side : {0, 1}) {
        if (is_open_[a][side]) continue;
        for (const int c : {(a + 1) % 3, (a + 2) % 3})
          add_face(a, side, c, raster, step, constants, drive.terms);
      }
    }
    Ranks& ranks = raster.ranks();
    blame_.require(ranks.any(!drive.terms.empty()), "has no face inside the domain");
    const auto agreed = [&](const std::optional<double>& own) {
      const double most = ranks.reduced(own.value_or(0), Ranks::Reduction::most);
      blame_.require(own.value_or(most) == most,
                     "needs one lossless material all over its box's surface, but meets two");
      return most > 0 ? most : 1;
    };
    const double permittivity = agreed(constants[kElectric]);
    const double permeability = agreed(constants[kMagnetic]);
    drive.start = [=, nodes = nodes_] {
      return std::make_unique<IncidentLine>(nodes, waveform, step, permittivity, permeability);
    };
    drive.delay =
        (nodes_[kLead] - nodes_[0]) * std::sqrt(permittivity * permeability) / kLightSpeed;
    drive.lingers =
        (nodes_.back() - nodes_[0]) * std::sqrt(permittivity * permeability) / kLightSpeed;
    drive.incident_power =
        strength_ * strength_ * std::sqrt(permittivity / permeability) / (2 * kVacuumImpedance);
    return drive;
  }

 private:
  // A face on the domain's end is left open, if the wave is a solution there.
  void open_faces(int a) {
    const Axis& axis = grid_.axes[a];
    const char name = kAxisNames[a];
    is_open_[a] = {lines_.low[a] == 0, lines_.high[a] + 1 == std::ssize(axis.lines)};
    blame_.require(axis.is_flat() || lines_.high[a] > lines_.low[a],
                   "is thinner than a cell along {}", name);
    blame_.require(axis.wave_number == 0,
                   "cannot be used with a Bloch vector; a current sheet gives that oblique wave");
    for (const int side : {0, 1}) {
      if (!is_open_[a][side]) {
        const int64_t line = side == 0 ? lines_.low[a] : lines_.high[a];
        blame_.require(axis.absorbers[0] < line && line < axis.cells() - axis.absorbers[1] &&
                           (!axis.is_periodic() || !is_open_[a][1 - side]),
                       "has a face at {} = {}, which must be a cell inside {} to {}", name,
                       with_unit(axis.lines[line], "m"), with_unit(axis.inner_end(0), "m"),
                       with_unit(axis.inner_end(1), "m"));
        continue;
      }
      const Wall wall = axis.walls[side];
      const bool is_normal = std::abs(shape_[a]) > (1 - 1e-9) * strength_;
      const bool fits = wall == Wall::absorber
                            ? direction_[a] == (side == 0 ? -1 : 1)
                            : direction_[a] == 0 && (wall != Wall::pec || is_normal) &&
                                  (wall != Wall::pmc || shape_[a] == 0);
      blame_.require(fits, "reaches the {} wall along {}, which this wave does not fit; {}",
                     side == 0 ? "low" : "high", name,
                     wall == Wall::absorber ? "end its box before the absorber"
                     : wall == Wall::pec    ? "it must run along that wall with E normal to it"
                     : wall == Wall::pmc    ? "it must run along that wall with H normal to it"
                                            : "it must run at right angles to that axis");
    }
  }

  void lay_line() {
    double first = 0;
    double last = 0;
    double square = 0;
    for (int a = 0; a < 3; ++a) {
      if (direction_[a] == 0) continue;
      const std::vector<double>& lines = grid_.axes[a].lines;
      const auto [near, far] = std::minmax(
          {direction_[a] * lines[lines_.low[a]], direction_[a] * lines[lines_.high[a]]});
      first += near;
      last += far;
      square += std::pow(direction_[a] * (far - near) / static_cast<double>(lines_.extent(a)), 2);
      if (std::abs(direction_[a]) < 1) continue;
      // Along an axis the line is the mesh itself, and the wave exact.
      for (int64_t i = std::max<int64_t>(0, lines_.low[a] - 1);
           i <= std::min(lines_.high[a] + 1, grid_.axes[a].cells()); ++i)
        nodes_.push_back(direction_[a] * lines[i]);
      std::ranges::sort(nodes_);
    }
    if (nodes_.empty()) {
      for (double m = -1; nodes_.empty() || nodes_.back() < last; ++m)
        nodes_.push_back(first + m * std::sqrt(square));
    }
    for (int i = 1; i < kLead; ++i) nodes_.insert(nodes_.begin(), 2 * nodes_[0] - nodes_[1]);
    for (int i = 0; i <= kLead; ++i)
      nodes_.push_back(2 * nodes_.back() - nodes_[nodes_.size() - 2]);
  }

  // E of component c on the face, and the H just outside it, each feel the other.
  void add_face(int a, int side, int c, const Raster& raster, double step,
                std::array<std::optional<double>, 2>& constants, std::vector<Term>& terms) const {
    const int other = 3 + (3 - a - c);
    Cells face = grid_.all();
    for (int k = 0; k < 3; ++k) {
      face.low[k] = k == a && side == 1 ? lines_.high[k] : lines_.low[k];
      face.high[k] = k == a           ? face.low[k] + 1
                     : is_open_[k][1] ? face.high[k]
                                      : lines_.high[k] + (k == c ? 0 : 1);
    }
    const double sign = ((c + 1) % 3 == a ? 1 : -1) * (side == 1 ? 1 : -1) * kLightSpeed * step;
    face.for_each([&](const Index3& at) {
      Index3 outside = at;
      outside[a] -= 1 - side;
      if (!grid_.is_free(c, at)) return;
      const auto add = [&](int component, const Index3& where, int felt, const Index3& there) {
        if (!raster.holds(where)) return;
        const Medium& medium = raster.medium(component, where);
        std::optional<double>& constant = constants[component / 3];
        if (!constant) constant = medium.constant;
        if (medium.constant != constant || medium.loss != 0 || medium.open != 1 ||
            medium.is_dispersive()) {
          const Point point = grid_.position(component, where);
          blame_.require(false,
                         "needs one lossless material all over its box's surface, but meets "
                         "another at ({}, {}, {})",
                         with_unit(point[0], "m"), with_unit(point[1], "m"),
                         with_unit(point[2], "m"));
        }
        const double weight =
            sign * shape_[felt] / grid_.axes[a].span(where[a], is_half(component, a));
        if (weight != 0)
          interpolate({component, where, 0, weight}, felt / 3,
                      dot(direction_, grid_.position(felt, there)), terms);
      };
      add(c, at, other, outside);
      add(other, outside, c, at);
    });
  }

  // By the cubic through the four nearest samples.
  void interpolate(const Term& term, Field field, double place, std::vector<Term>& terms) const {
    const auto sample = [&](int64_t m) {
      return field == kElectric ? nodes_[m] : (nodes_[m] + nodes_[m + 1]) / 2;
    };
    int64_t first = std::ranges::upper_bound(nodes_, place) - nodes_.begin() - 2;
    if (place < sample(first + 1)) --first;
    first = std::max<int64_t>(first, 0);
    for (int64_t m = first; m < first + 4; ++m) {
      double weight = 1;
      for (int64_t k = first; k < first + 4; ++k)
        weight *= k == m ? 1 : (place - sample(k)) / (sample(m) - sample(k));
      if (std::abs(weight) > 1e-10)
        terms.push_back(
            {term.component, term.at, field * std::ssize(nodes_) + m, term.weight * weight});
    }
  }

  const Grid& grid_;
  const Blame& blame_;
  Point direction_{};
  std::array<double, 6> shape_{};  // Of E and H, for 1 in the line.
  double strength_;
  Cells lines_;
  std::array<std::array<bool, 2>, 3> is_open_{};
  std::vector<double> nodes_;
};

}  // namespace

Drive plane_wave_drive(const PlaneWave& wave, const Waveform& waveform, const Blame& blame,
                       const Grid& grid, const Raster& raster, double step) {
  return TotalField(wave, blame, grid).drive(waveform, raster, step);
}

}  // namespace undula::fdtd

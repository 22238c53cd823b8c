#include "core/units.hpp"
#include "fdtd/drives.hpp"
#include "fdtd/thin_parts.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

// Step n drives H at time n, and E half a step later.
class Sampled final : public Signal {
 public:
  Sampled(Waveform waveform, double step) : waveform_(std::move(waveform)), step_(step) {}
  int64_t columns() const override { return 2; }
  void next(int64_t step, std::span<double> values) override {
    values[kMagnetic] = value_at(waveform_, static_cast<double>(step) * step_);
    values[kElectric] = value_at(waveform_, (static_cast<double>(step) + 0.5) * step_);
  }

 private:
  Waveform waveform_;
  double step_;
};

// Metal keeps what it is given, so a forced field needs only its changes.
class Changes final : public Signal {
 public:
  Changes(Waveform waveform, double step) : waveform_(std::move(waveform)), step_(step) {}
  int64_t columns() const override { return 1; }
  void next(int64_t step, std::span<double> values) override {
    const auto after = [&](int64_t n) {
      return n == 0 ? 0 : value_at(waveform_, static_cast<double>(n) * step_);
    };
    values[0] = after(step + 1) - after(step);
  }

 private:
  Waveform waveform_;
  double step_;
};

// Densities along one axis. On a wall, a source is its own mirror image, so half of it is here.
std::vector<Weighted> densities(const Axis& axis, double low, double high, bool half) {
  std::vector<Weighted> all;
  if (high > low) {
    all = axis.overlaps(low, high, half);
  } else {
    const bool is_on_wall =
        axis.walls[0] != Wall::periodic &&
        std::min(low - axis.lines.front(), axis.lines.back() - low) <= axis.tolerance;
    for (const Weighted& part : axis.stencil(low, half)) {
      if (part.weight != 0) all.push_back({part.index, is_on_wall ? part.weight / 2 : part.weight});
    }
  }
  for (Weighted& part : all) part.weight /= axis.span(part.index, half);
  return all;
}

}  // namespace

Drive plain_drive(const Waveform& waveform, double step) {
  return {waveform, {}, [waveform, step] { return std::make_unique<Sampled>(waveform, step); }};
}

void add_density(Drive& drive, int component, const Index3& at, std::complex<double> density,
                 double step) {
  const Field field = component / 3;
  drive.terms.push_back(
      {component, at, field,
       -density * step * (field == kElectric ? 1 / kVacuumPermittivity : kLightSpeed)});
}

void add_load(const Voltage& voltage, const Blame& blame, const Grid& grid, Materials& materials,
              Raster& raster) {
  blame.require(voltage.amplitude != 0 && std::isfinite(voltage.amplitude),
                "has an amplitude of {}", voltage.amplitude);
  if (voltage.resistance != 0)
    return add_lumped({.box = voltage.box, .axis = voltage.axis, .resistance = voltage.resistance},
                      blame, grid, materials, raster);
  for (const Gap::Edge& edge : Gap(grid, voltage.box, voltage.axis, blame).edges)
    raster.change(voltage.axis, edge.at, [](Medium& medium) { medium = {.open = 0}; });
}

// Behind a resistor it is the same as a current beside it (Norton).
Drive voltage_drive(const Voltage& voltage, const Waveform& waveform, const Blame& blame,
                    const Grid& grid, double step) {
  const Gap gap(grid, voltage.box, voltage.axis, blame);
  blame.require(!gap.edges.empty(), "lies along a wall that shorts it");
  Drive drive = plain_drive(waveform, step);
  drive.is_hard = voltage.resistance == 0;
  if (drive.is_hard)
    drive.start = [waveform, step] { return std::make_unique<Changes>(waveform, step); };
  for (const Gap::Edge& edge : gap.edges) {
    if (drive.is_hard) {
      drive.terms.push_back({gap.axis, edge.at, 0, -voltage.amplitude / gap.length});
    } else {
      add_density(drive, gap.axis, edge.at,
                  voltage.amplitude * edge.share / (voltage.resistance * edge.area), step);
    }
  }
  return drive;
}

Drive current_drive(const Current& current, const Waveform& waveform, const Blame& blame,
                    const Grid& grid, const Raster& raster, double step) {
  const Box box = grid.clipped(current.box, blame);
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid.axes[a];
    blame.require(std::isfinite(current.amplitude[a]), "has an amplitude of {}",
                  current.amplitude[a]);
    blame.require(current.anywhere || (box.high[a] >= axis.inner_end(0) - axis.tolerance &&
                                       box.low[a] <= axis.inner_end(1) + axis.tolerance),
                  "at {} = {} lies in the absorber, which leaves {} to {} free", kAxisNames[a],
                  with_unit(box.low[a], "m"), with_unit(axis.inner_end(0), "m"),
                  with_unit(axis.inner_end(1), "m"));
  }
  blame.require(current.amplitude != Point{}, "has no amplitude");
  Drive drive = plain_drive(waveform, step);
  for (int c = 0; c < 3; ++c) {
    if (current.amplitude[c] == 0) continue;
    const int component = current.magnetic ? c + 3 : c;
    std::array<std::vector<Weighted>, 3> parts;
    for (int a = 0; a < 3; ++a)
      parts[a] = densities(grid.axes[a], box.low[a], box.high[a], is_half(component, a));
    Cells{{}, {std::ssize(parts[0]), std::ssize(parts[1]), std::ssize(parts[2])}}.for_each(
        [&](const Index3& n) {
          Index3 at;
          std::complex<double> density = current.amplitude[c];
          for (int a = 0; a < 3; ++a) {
            const Axis& axis = grid.axes[a];
            at[a] = parts[a][n[a]].index;
            const double along =
                box.high[a] > box.low[a] ? axis.position(at[a], is_half(component, a)) : 0;
            density *= parts[a][n[a]].weight * std::polar(1.0, -axis.wave_number * along);
          }
          if (!raster.holds(at)) return;
          const auto is_open = [&](const std::pair<int, Index3>& edge) {
            return grid.is_free(edge.first, edge.second) &&
                   raster.medium(edge.first, edge.second).open > 0;
          };
          // H is shut in where the edges round it are metal.
          bool is_live = !current.magnetic && is_open({c, at});
          for (int side = 0; side < 4 && current.magnetic; ++side)
            is_live |= grid.is_free(component, at) && is_open(edge_of_face(c, at, side));
          if (is_live) add_density(drive, component, at, density, step);
        });
  }
  blame.require(
      current.anywhere || raster.ranks().any(std::ranges::any_of(
                              drive.terms, [&](const Term& term) { return raster.owns(term.at); })),
      "lies inside metal, or along a wall that shorts it");
  return drive;
}

}  // namespace undula::fdtd

#include "fdtd/batch.hpp"

#include <numeric>

#include "core/units.hpp"
#include "fdtd/coefficients.hpp"
#include "fdtd/lines.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

using Complex = std::complex<double>;

// A SiteEntry before sites have numbers.
struct CellEntry {
  int64_t cell;
  int copy, slot;
  int64_t column;
  Complex weight;
};

int slot_of(const Grid& grid, int component) {
  return component / 3 * 4 + grid.lattice_axis(component % 3);
}

// Calls visit(index, phase) for the cell and each of its ghosts, where the field is the phase times
// that at `at`.
template <class Visit>
void for_each_image(const Grid& grid, Index3 at, Complex phase, int a, const Visit& visit) {
  if (a == 3) return visit(at, phase);
  const Axis& axis = grid.axes[a];
  if (!axis.is_periodic()) return for_each_image(grid, at, phase, a + 1, visit);
  const auto [home, own] = axis.home(at[a]);
  for (at[a] = home - (home + axis.ghosts) / axis.cells() * axis.cells();
       at[a] < axis.cells() + axis.ghosts; at[a] += axis.cells())
    for_each_image(grid, at, phase * axis.home(at[a]).second / own, a + 1, visit);
}

std::vector<CellEntry> probe_entries(const Model& model, const Probe& probe, int copy) {
  const Grid& grid = model.grid;
  std::vector<CellEntry> entries;
  for (int c = 0; c < 6; ++c) {
    const Point place =
        probe.staggered ? grid.position(c, grid.snapped({probe.at, probe.at}).low) : probe.at;
    Cells{{}, {2, 2, 2}}.for_each([&](const Index3& corner) {
      Index3 at;
      Complex weight = 1;
      for (int a = 0; a < 3; ++a) {
        const Weighted part = grid.axes[a].stencil(place[a], is_half(c, a))[corner[a]];
        const auto [home, phase] = grid.axes[a].home(part.index);
        at[a] = home;
        weight *= part.weight * phase;
      }
      if (weight != 0.0 && model.slab.owns(at))
        entries.push_back({grid.cell_number(at), copy, slot_of(grid, c), c, weight});
    });
  }
  return entries;
}

Index3 size_of(const Model& model) {
  Index3 size = model.grid.lattice_size();
  size[2] = model.slab.end - model.slab.first;
  return size;
}

void sort_out(std::vector<int64_t>& cells) {
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
}

}  // namespace

double Batch::unit(int component) const {
  return 1 / (scale * (component < 3 ? 1 : kVacuumImpedance));
}

Batch::Batch(Model& whole, int first, int count)
    : model(whole),
      first_run(first),
      runs(count),
      lattice(whole.scene.precision, size_of(whole), count * whole.parts()) {
  const Grid& grid = model.grid;
  const Slab& slab = model.slab;
  fill_lines(model, lattice);
  std::vector<CellEntry> driven;
  int64_t column = 0;
  double largest = 0;
  for (const Drive& drive : model.drives) {
    if (drive.run < first_run || drive.run >= end_run()) continue;
    drives.push_back(&drive);
    const double peak = peak_of(drive.waveform);
    std::pair<const Medium*, double> last{};
    for (const Term& term : drive.terms) {
      if (!model.raster.holds(term.at)) continue;
      const Medium& medium = model.raster.medium(term.component, term.at);
      if (&medium != last.first) last = {&medium, gain_of(medium, term.component / 3, model)};
      const Complex weight = term.weight * peak * (drive.is_hard ? 1 : last.second);
      if (model.raster.owns(term.at)) largest = std::max(largest, std::abs(weight));
      for_each_image(grid, term.at, weight, 0, [&](const Index3& at, Complex turned) {
        for (int part = 0; part < model.parts() && slab.has(at); ++part) {
          const double real = part == 0 ? turned.real() : turned.imag();
          if (real != 0)
            driven.push_back({grid.cell_number(at), copy(drive.run, part),
                              slot_of(grid, term.component), column + term.column, real});
        }
      });
    }
    column += drive.start()->columns();
  }
  largest = slab.ranks.reduced(largest, Ranks::Reduction::most);
  if (largest > 0) scale = std::exp2(-std::ilogb(largest));

  std::vector<std::vector<CellEntry>> probed;
  std::vector<int64_t> probe_cells;
  for (int run = first_run; run < end_run(); ++run) {
    for (const Monitor& monitor : model.scene.monitors) {
      const auto* probe = std::get_if<Probe>(&monitor.kind);
      if (probe == nullptr || !model.is_in_run(monitor, run)) continue;
      probes.push_back({&monitor, run, {}});
      for (const CellEntry& entry : probed.emplace_back(probe_entries(model, *probe, copy(run, 0))))
        probe_cells.push_back(entry.cell);
    }
  }
  sort_out(probe_cells);
  std::vector<int64_t> sites;
  for (const CellEntry& entry : driven) {
    if ((sites.empty() || sites.back() != entry.cell) &&
        !std::ranges::binary_search(probe_cells, entry.cell))
      sites.push_back(entry.cell);
  }
  sort_out(sites);
  lattice.first_site = std::ssize(model.raster.palettes.kinds.values);
  lattice.first_probe = lattice.first_site + std::ssize(sites);
  sites.append_range(probe_cells);
  lattice.rows = lattice.first_site + std::ssize(sites);
  require(lattice.rows < int64_t{1} << 31,
          "the scene has {} kinds of cell and driven cells, and the limit is 2^31", lattice.rows);

  const std::span<std::uint32_t> cells = whole.raster.cells;
  kinds.resize(lattice.rows);
  std::ranges::iota(kinds, 0);
  for (size_t i = 0; i < sites.size(); ++i)
    std::swap(cells[sites[i]], kinds[lattice.first_site + i]);
  const auto located = [&](const CellEntry& entry, int64_t first_row, double factor) {
    return SiteEntry{
        (entry.copy * (lattice.rows - first_row) + cells[entry.cell] - first_row) * kSiteWidth +
            entry.slot,
        entry.column, entry.weight * factor};
  };
  drive_entries.reserve(driven.size());
  for (const CellEntry& entry : driven)
    drive_entries.push_back(located(entry, lattice.first_site, scale));
  std::ranges::stable_sort(drive_entries, {}, &SiteEntry::offset);
  for (size_t i = 0; i < probes.size(); ++i) {
    for (const CellEntry& entry : probed[i])
      probes[i].entries.push_back(
          located(entry, lattice.first_probe, unit(static_cast<int>(entry.column))));
  }
  for (const Axis& axis : grid.axes) {
    if (axis.ghosts > 0)
      lattice.most_steps_per_pass = std::min(lattice.most_steps_per_pass, axis.ghosts);
  }
  if (slab.is_shared())
    lattice.most_steps_per_pass = std::min(lattice.most_steps_per_pass, slab.steps);
  lattice.halos = slab.lent;
  fill_table(model, kinds, lattice);
  lattice.assign_rows(cells.subspan(slab.first * grid.strides()[slab.axis],
                                    lattice.size[2] * grid.strides()[slab.axis]),
                      model.threads, slab.ranks);
  for (size_t i = 0; i < sites.size(); ++i) cells[sites[i]] = kinds[lattice.first_site + i];
}

}  // namespace undula::fdtd

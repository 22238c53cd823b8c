#include "fdtd/energy.hpp"

#include <numeric>

#include "core/units.hpp"
#include "fdtd/output.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

std::vector<double> constants_of(const Batch& batch) {
  const Palettes& palettes = batch.model.raster.palettes;
  std::vector<double> constants(6 * batch.kinds.size());
  for (size_t row = 0; row < batch.kinds.size(); ++row) {
    for (int c = 0; c < 6; ++c) {
      const Medium& medium = palettes.media.values[palettes.kinds.values[batch.kinds[row]][c]];
      constants[6 * row + batch.model.grid.lattice_component(c)] =
          medium.open == 0 ? 0 : medium.constant * (c < 3 ? 1 / medium.open : medium.open);
    }
  }
  return constants;
}

// Laid out as the slopes are, in units of each axis's first cell.
std::vector<double> spans_of(const Batch& batch) {
  const Grid& grid = batch.model.grid;
  const Slab& slab = batch.model.slab;
  std::vector<double> spans(batch.lattice.lines.size());
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = grid.axes[a];
    for (const int half : {0, 1}) {
      for (int64_t i = 0; i < axis.indices(); ++i) {
        const bool is_cut = a == slab.axis;
        if (axis.is_in_absorber(axis.position(i, half == 1)) || (is_cut && !slab.owns({i, i, i})))
          continue;
        spans[line_number(grid.lattice_axis(a), half, kSlope) * batch.lattice.line_stride +
              kLineMargin + axis.ghosts + i - (is_cut ? slab.first : 0)] =
            axis.span(i, half == 1) / axis.span(0, true);
      }
    }
  }
  return spans;
}

}  // namespace

Energy::Energy(const Batch& batch, const Resident& resident, const Kernels& kernels)
    : batch_(batch),
      resident_(resident),
      kernels_(kernels),
      unit_(kVacuumPermittivity / 2 * batch.unit(0) * batch.unit(0)),
      groups_(ceil_div(batch.lattice.size[1], kEnergyRows) * batch.lattice.size[2] *
              batch.lattice.copies),
      early_interval_(batch.model.scene.timing.energy_interval),
      constants_(real_buffer(kernels.device(), kernels.precision(), constants_of(batch))),
      spans_(real_buffer(kernels.device(), kernels.precision(), spans_of(batch))),
      parts_(kernels.device(),
             groups_ * kernels[kEnergy].threads_per_group() * real_bytes(kernels.precision())),
      energies_(batch.runs),
      peaks_(batch.runs) {
  for (const Axis& axis : batch.model.grid.axes) unit_ *= axis.span(0, true);
  for (const Drive* drive : batch.drives) {
    quiet_ = std::max(quiet_, end_of(drive->waveform) + drive->lingers);
    const double steps = (end_of(drive->waveform) - drive->waveform.delay) / batch.model.step;
    if (batch.model.decay > 0 && steps < 8 * static_cast<double>(early_interval_))
      early_interval_ = std::min(early_interval_, round_up(std::llround(steps / 8) + 1, 12));
  }
}

// A short pulse could come and go between two of the usual measurements, and its peak be missed.
int64_t Energy::next_after(int64_t step) const {
  const auto next = [step](int64_t interval) { return (step / interval + 1) * interval; };
  const bool is_early = static_cast<double>(step) * batch_.model.step < quiet_;
  return std::min({batch_.model.steps, next(batch_.model.scene.timing.energy_interval),
                   is_early ? next(early_interval_) : batch_.model.steps});
}

void Energy::measure(const State& state, int64_t step) {
  const Lattice& lattice = batch_.lattice;
  kernels_[kEnergy].launch(groups_, lattice.all().count(),
                           {state.fields, parts_.pointer(), resident_.rows.pointer(),
                            constants_.pointer(), resident_.lines.pointer(), spans_.pointer(),
                            lattice.size[0], lattice.size[1], lattice.size[2], lattice.pitch,
                            lattice.line_stride, state.copy_stride, int64_t{lattice.row_bits}});
  const auto parts = download_reals(kernels_.device(), kernels_.precision(), parts_.pointer(),
                                    parts_.bytes() / real_bytes(kernels_.precision()));
  const int64_t each = std::ssize(parts) / batch_.runs;
  const double time = static_cast<double>(step) * batch_.model.step;
  const bool was_quiet = !times_.empty() && times_.back() > quiet_;
  times_.push_back(time);
  std::vector<double> sums(batch_.runs);
  for (int run = 0; run < batch_.runs; ++run)
    sums[run] = std::reduce(parts.begin() + run * each, parts.begin() + (run + 1) * each);
  batch_.model.slab.ranks.reduce(sums, Ranks::Reduction::sum);
  for (int run = 0; run < batch_.runs; ++run) {
    const double energy = unit_ * sums[run];
    energies_[run].push_back(energy);
    // Poles can hand back energy that is not counted here, but not so much.
    constexpr double kMostGrowth = 1e12;
    require(std::isfinite(energy) &&
                (!was_quiet || peaks_[run] == 0 || std::abs(energy) < kMostGrowth * peaks_[run]),
            "the fields diverged by step {} ({}); try a smaller Courant number, and keep metal "
            "that cuts cells and materials with poles out of the absorber",
            step, with_unit(time, "s"));
    if (!was_quiet || peaks_[run] == 0) peaks_[run] = std::max(peaks_[run], energy);
  }
}

double Energy::decay_at(size_t sample) const {
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < batch_.runs; ++run)
    least = std::min(least,
                     peaks_[run] / std::max(std::abs(energies_[run][sample]), 1e-30 * peaks_[run]));
  return times_[sample] > quiet_ && least > 1 ? 10 * std::log10(least) : 0;
}

double Energy::decay() const { return times_.empty() ? 0 : decay_at(times_.size() - 1); }

double Energy::steps_until(double wanted) const {
  const size_t earlier = times_.size() * 3 / 4;
  if (earlier + 1 >= times_.size() || decay() <= decay_at(earlier))
    return std::numeric_limits<double>::infinity();
  return std::max(0.0, wanted - decay()) / (decay() - decay_at(earlier)) *
         (times_.back() - times_[earlier]) / batch_.model.step;
}

void Energy::write(Sink& sink) const {
  for (int run = 0; run < batch_.runs; ++run) {
    Output output(sink, batch_.model, batch_.first_run + run, "energy");
    output.coordinates("time", "s", times_);
    output.put("energy", "J", {"time"}, energies_[run]);
  }
}

void Energy::keep(Archive& archive) {
  archive.list(times_);
  for (std::vector<double>& series : energies_) archive.list(series);
  archive.fixed(std::span(peaks_));
}

}  // namespace undula::fdtd

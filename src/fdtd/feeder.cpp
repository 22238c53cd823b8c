#include "fdtd/feeder.hpp"

#include "fdtd/output.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {
namespace {

int64_t bytes_per_step(const Lattice& lattice) {
  return (lattice.drives_per_step() + lattice.captures_per_step()) * real_bytes(lattice.precision);
}

int64_t stretch_for(const Lattice& lattice) {
  constexpr int64_t kBudget = 32 << 20;
  return std::clamp<int64_t>(kBudget / (bytes_per_step(lattice) + 1) / 12 * 12, 6, 240);
}

}  // namespace

int64_t Feeder::bytes(const Lattice& lattice) {
  return stretch_for(lattice) * bytes_per_step(lattice);
}

Feeder::Feeder(const Batch& batch, const Kernels& kernels)
    : batch_(batch),
      kernels_(kernels),
      longest_(static_cast<int64_t>(batch.model.slab.ranks.reduced(
          static_cast<double>(stretch_for(batch.lattice)), Ranks::Reduction::least))),
      drives_(zeroed_buffer(kernels.device(), longest_ * batch.lattice.drives_per_step() *
                                                  real_bytes(kernels.precision()))),
      captures_(zeroed_buffer(kernels.device(), longest_ * batch.lattice.captures_per_step() *
                                                    real_bytes(kernels.precision()))),
      series_(batch.probes.size()) {
  for (const Drive* drive : batch.drives) {
    columns_ += signals_.emplace_back(drive->start())->columns();
    peaks_.push_back(peak_of(drive->waveform));
  }
  std::vector<int64_t> targets;
  std::vector<int64_t> starts;
  std::vector<int64_t> columns;
  std::vector<double> weights;
  for (const SiteEntry& entry : batch.drive_entries) {
    if (targets.empty() || targets.back() != entry.offset) {
      targets.push_back(entry.offset);
      starts.push_back(std::ssize(columns));
    }
    columns.push_back(entry.column);
    weights.push_back(entry.weight.real());
  }
  starts.push_back(std::ssize(columns));
  targets_ = std::ssize(targets);
  const Device& device = kernels.device();
  matrix_ = {buffer_of(device, targets), buffer_of(device, starts), buffer_of(device, columns),
             real_buffer(device, kernels.precision(), weights)};
  values_.emplace(device, longest_ * columns_ * real_bytes(kernels.precision()));
}

SiteData Feeder::begin(int64_t step, int64_t steps) {
  std::vector<double> values(steps * columns_);
  std::span rest(values);
  for (int64_t n = step; n < step + steps; ++n) {
    for (size_t i = 0; i < signals_.size(); ++i) {
      const std::span own = rest.first(signals_[i]->columns());
      signals_[i]->next(n, own);
      for (double& value : own) value /= peaks_[i];
      rest = rest.subspan(own.size());
    }
  }
  upload_reals(kernels_.device(), values_->pointer(), kernels_.precision(), values);
  kernels_[kDrive].launch(steps * ceil_div(targets_, kItemsPerGroup), steps * targets_,
                          {drives_.pointer(), values_->pointer(), matrix_[0].pointer(),
                           matrix_[1].pointer(), matrix_[2].pointer(), matrix_[3].pointer(),
                           targets_, batch_.lattice.drives_per_step(), columns_});
  return {drives_.pointer(), captures_.pointer()};
}

void Feeder::end(int64_t steps) {
  const int64_t each = batch_.lattice.captures_per_step();
  const int64_t apart = batch_.lattice.probes() * kSiteWidth;
  const bool is_complex = batch_.model.parts() == 2;
  const std::vector<double> captures =
      download_reals(kernels_.device(), kernels_.precision(), captures_.pointer(), steps * each);
  std::vector<Complex> sums(series_.size() * steps * 6);  // [probe][step][component]
  for (size_t p = 0; p < series_.size(); ++p) {
    for (int64_t n = 0; n < steps; ++n) {
      for (const SiteEntry& entry : batch_.probes[p].entries) {
        const double* const value = &captures[n * each + entry.offset];
        sums[(p * steps + n) * 6 + entry.column] +=
            entry.weight * Complex(value[0], is_complex ? value[apart] : 0);
      }
    }
  }
  add_up(batch_.model.slab.ranks, sums);
  for (size_t i = 0; i < sums.size(); ++i) {
    std::vector<double>& series = series_[i / (6 * steps)][i % 6];
    series.push_back(sums[i].real());
    if (is_complex) series.push_back(sums[i].imag());
  }
}

void Feeder::write_probes(Sink& sink, int64_t steps) const {
  const Model& model = batch_.model;
  for (size_t p = 0; p < series_.size(); ++p) {
    Output output(sink, model, batch_.probes[p].run, "probes/" + batch_.probes[p].monitor->name);
    for (const Field field : {kElectric, kMagnetic}) {
      const std::string name = field == kElectric ? "time" : "time_h";
      std::vector<double> times(steps);
      for (int64_t n = 0; n < steps; ++n)
        times[n] = (static_cast<double>(n + 1) - 0.5 * field) * model.step;
      output.coordinates(name, "s", times);
      for (int c = 3 * field; c < 3 * field + 3; ++c)
        output.put(kComponentNames[c], unit_of(c), {name}, series_[p][c], model.parts() == 2);
    }
  }
}

void Feeder::keep(Archive& archive) {
  for (const auto& signal : signals_) archive.fixed(signal->state());
  for (auto& probe : series_) {
    for (std::vector<double>& series : probe) archive.list(series);
  }
}

}  // namespace undula::fdtd

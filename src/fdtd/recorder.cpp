#include "fdtd/recorder.hpp"

#include <numeric>

#include "core/units.hpp"
#include "fdtd/far_field.hpp"
#include "fdtd/waveform.hpp"

namespace undula::fdtd {

Recorder::Recorder(const Batch& batch, const Requests& requests, const Kernels& kernels,
                   int64_t longest_stretch)
    : batch_(batch),
      model_(batch.model),
      kernels_(kernels),
      period_(requests.period),
      bytes_(real_bytes(kernels.precision())),
      sums_(model_.grid, model_.slab, batch.lattice),
      meters_(model_.grid, model_.slab, batch.lattice) {
  int64_t largest_film = 0;
  for (const Request& request : requests.all) {
    const int64_t first = std::ssize(phasors_);
    const int64_t count = std::ssize(request.frequencies);
    for (const Field field : {kElectric, kMagnetic}) {
      for (const double frequency : request.frequencies) phasors_.emplace_back(frequency, field);
    }
    for (int run = batch.first_run; run < batch.end_run(); ++run) {
      if (!model_.is_in_run(*request.monitor, run)) continue;
      count > 0 ? transforms_.push_back({&request, run, {}})
                : films_.push_back({&request, run, {model_.grid, model_.slab, batch.lattice}});
      for (const WeightedTap& one : request.taps) {
        for (int part = 0; part < model_.parts(); ++part) {
          const int copy = batch.copy(run, part);
          count > 0 ? transforms_.back().starts.push_back(sums_.add_sums(
                          one.tap, copy, first + one.tap.component / 3 * count, count))
                    : void(films_.back().taps.add(one.tap, copy));
        }
      }
    }
  }
  for (int run = batch.first_run; run < batch.end_run(); ++run) {
    for (const PortOnGrid& port : model_.ports) {
      for (const Meter& meter : port.meters) {
        for (const WeightedTap& one : meter) {
          const auto weights = run_of(model_.slab, one.tap.points().high, 1,
                                      own_points(one.tap, model_.grid, model_.slab), one.weights);
          for (int part = 0; part < model_.parts(); ++part)
            readings_.push_back({weights, meters_.add(one.tap, batch.copy(run, part)),
                                 series_.size(),
                                 batch.unit(one.tap.component) * Complex(1 - part, part)});
        }
        series_.emplace_back();
      }
    }
  }
  for (Film& film : films_) {
    film.taps.prepare(kernels);
    largest_film = std::max(largest_film, film.taps.size());
  }
  sums_.prepare(kernels);
  meters_.prepare(kernels);
  const Device& device = kernels.device();
  const int64_t samples = period_ > 0 ? longest_stretch / period_ + 1 : 0;
  sum_buffer_ = zeroed_buffer(device, sums_.size() * bytes_);
  phasor_buffer_.emplace(device, samples * std::ssize(phasors_) * 2 * bytes_);
  meter_buffer_.emplace(device, samples * meters_.size() * bytes_);
  film_buffer_.emplace(device, largest_film * bytes_);
}

int64_t Recorder::next_after(int64_t step) const {
  int64_t next = period_ > 0 ? (step / period_ + 1) * period_ : std::numeric_limits<int64_t>::max();
  for (const Film& film : films_) {
    const auto later = std::ranges::upper_bound(film.request->steps, step);
    if (later != film.request->steps.end()) next = std::min(next, *later);
  }
  return next;
}

void Recorder::begin(int64_t step, int64_t steps) {
  samples_ = 0;
  if (phasors_.empty()) return;
  std::vector<double> numbers;
  for (int64_t n = (step / period_ + 1) * period_; n <= step + steps; n += period_) {
    for (const auto& [frequency, field] : phasors_) {
      const Complex phasor = std::polar(
          1.0, -2 * kPi * frequency * (static_cast<double>(n) - 0.5 * field) * model_.step);
      numbers.insert(numbers.end(), {phasor.real(), phasor.imag()});
    }
  }
  upload_reals(kernels_.device(), phasor_buffer_->pointer(), kernels_.precision(), numbers);
}

void Recorder::visit(const State& state, int64_t step, Sink& sink) {
  if (period_ > 0 && step > 0 && step % period_ == 0) {
    sums_.accumulate(state,
                     phasor_buffer_->pointer() + samples_ * std::ssize(phasors_) * 2 * bytes_,
                     sum_buffer_->pointer());
    meters_.gather(state, meter_buffer_->pointer() + samples_ * meters_.size() * bytes_);
    ++samples_;
  }
  for (const Film& film : films_) {
    if (std::ranges::binary_search(film.request->steps, step)) shoot(film, state, step, sink);
  }
}

void Recorder::end() {
  const auto numbers = download_reals(kernels_.device(), kernels_.precision(),
                                      meter_buffer_->pointer(), samples_ * meters_.size());
  std::vector<Complex> sums(samples_ * series_.size());
  for (int64_t sample = 0; sample < samples_; ++sample) {
    for (const Reading& reading : readings_) {
      sums[sample * series_.size() + reading.series] +=
          reading.factor *
          std::inner_product(reading.weights.begin(), reading.weights.end(),
                             numbers.begin() + sample * meters_.size() + reading.start, 0.0);
    }
  }
  add_up(model_.slab.ranks, sums);
  for (size_t i = 0; i < sums.size(); ++i) series_[i % series_.size()].push_back(sums[i]);
}

std::vector<double> Recorder::collected(const Tap& tap, DevicePointer from, int64_t arrays,
                                        int64_t width) const {
  const int64_t count = arrays * width * own_points(tap, model_.grid, model_.slab).count();
  return joined(model_.slab, tap.points().high, width,
                download_reals(kernels_.device(), kernels_.precision(), from, count));
}

void Recorder::shoot(const Film& film, const State& state, int64_t step, Sink& sink) const {
  const Request& request = *film.request;
  Output output(sink, model_, film.run, "snapshots/" + request.monitor->name, kernels_.precision());
  output.coordinates("time", "s", {static_cast<double>(step) * model_.step});
  for (int a = 0; a < 3; ++a) {
    const std::vector<double>& places = request.taps[0].tap.places[a];
    const std::string name(1, kAxisNames[a]);
    request.steps.empty() || step <= request.steps[0] ? output.coordinates(name, "m", places)
                                                      : output.declare(name, places.size());
  }
  film.taps.gather(state, film_buffer_->pointer());
  const int parts = model_.parts();
  const int64_t points = request.taps[0].tap.points().count();
  DevicePointer next = film_buffer_->pointer();
  for (const WeightedTap& one : request.taps) {
    const int c = one.tap.component;
    auto values = collected(one.tap, next, parts, 1);
    next = next + parts * own_points(one.tap, model_.grid, model_.slab).count() * bytes_;
    if (values.empty()) continue;
    for (double& value : values) value *= batch_.unit(c);
    if (parts == 2) {
      const std::vector<double> apart = values;
      for (int64_t k = 0; k < 2 * points; ++k) values[k] = apart[k % 2 * points + k / 2];
    }
    output.put(kComponentNames[c], unit_of(c), {"time", "z", "y", "x"}, values, parts == 2);
  }
}

// What turns a Fourier integral into a result.
std::vector<Complex> Recorder::normalizers(int run, int64_t steps,
                                           std::span<const double> frequencies) const {
  const Drive& drive = model_.first_drive(run);
  std::vector<Complex> factors = spectrum_of(drive.waveform, model_.step, steps, frequencies);
  for (size_t f = 0; f < factors.size(); ++f)
    factors[f] = model_.scene.timing.normalize
                     ? std::polar(1.0, 2 * kPi * frequencies[f] * drive.delay) / factors[f]
                     : 1;
  return factors;
}

std::vector<Complex> Recorder::spectra(const Transform& transform, size_t tap,
                                       std::span<const Complex> factors) const {
  const Tap& own = transform.request->taps[tap].tap;
  const int64_t points = own.points().count();
  const double unit = batch_.unit(own.component) * static_cast<double>(period_) * model_.step;
  std::vector<Complex> values(is_first() ? points * factors.size() : 0);
  for (int part = 0; part < model_.parts(); ++part) {
    const DevicePointer start =
        sum_buffer_->pointer() + transform.starts[tap * model_.parts() + part] * bytes_;
    const auto sums = collected(own, start, std::ssize(factors), 2);
    for (size_t f = 0; f < factors.size() && is_first(); ++f) {
      const Complex factor = unit * factors[f] * Complex(1 - part, part);
      for (size_t i = f * points; i < (f + 1) * points; ++i)
        values[i] += factor * Complex(sums[2 * i], sums[2 * i + 1]);
    }
  }
  return values;
}

PortSpectra Recorder::port_spectra(int run, int64_t steps,
                                   std::span<const double> frequencies) const {
  const std::vector<Complex> factors = normalizers(run, steps, frequencies);
  const double interval = static_cast<double>(period_) * model_.step;
  PortSpectra all;
  auto series = series_.begin() + (run - batch_.first_run) * std::ssize(series_) / batch_.runs;
  for (size_t p = 0, driven = 0; p < model_.ports.size(); ++p) {
    const PortOnGrid& port = model_.ports[p];
    auto& own = all.emplace_back();
    for (const Meter& meter : port.meters) {
      const double start = interval - (meter[0].tap.component < 3 ? 0 : model_.step / 2);
      auto& spectrum = own.emplace_back();
      for (size_t f = 0; f < frequencies.size(); ++f)
        spectrum.push_back(factors[f] * fourier_sum(*series, start, interval, frequencies[f]));
      ++series;
    }
    const bool is_driven = port.port.excited && std::cmp_equal(driven++, run);
    if (port.port.kind != Port::Kind::lumped) continue;
    // The resistor sees the mean of the voltages before and after a step.
    auto current =
        is_driven ? spectrum_of(model_.first_drive(run).waveform, model_.step, steps, frequencies)
                  : std::vector<Complex>(frequencies.size());
    for (size_t f = 0; f < frequencies.size(); ++f)
      current[f] =
          (current[f] * factors[f] - own[0][f] * std::cos(kPi * frequencies[f] * model_.step)) /
          port.port.impedance;
    own.push_back(std::move(current));
  }
  return all;
}

void Recorder::write(const Transform& transform, int64_t steps, Sink& sink) const {
  const Request& request = *transform.request;
  const Monitor& monitor = *request.monitor;
  const std::vector<Complex> factors = normalizers(transform.run, steps, request.frequencies);
  if (!is_first()) {
    for (size_t i = 0; i < request.taps.size(); ++i) spectra(transform, i, factors);
    return;
  }
  const bool has_fields = std::holds_alternative<Spectra>(monitor.kind);
  const auto* far = std::get_if<FarField>(&monitor.kind);
  Output output(
      sink, model_, transform.run,
      (has_fields       ? "spectra/"
       : far != nullptr ? "far_fields/"
                        : "flux/") +
          monitor.name,
      has_fields && model_.scene.timing.normalize ? kernels_.precision() : Precision::float64);
  output.coordinates("frequency", "Hz", request.frequencies);
  const std::string per = model_.scene.timing.normalize ? "" : "/Hz";
  if (has_fields) {
    for (int a = 0; a < 3; ++a)
      output.coordinates(std::string(1, kAxisNames[a]), "m", request.taps[0].tap.places[a]);
    for (size_t i = 0; i < request.taps.size(); ++i) {
      const int c = request.taps[i].tap.component;
      output.put(kComponentNames[c], unit_of(c) + per, {"frequency", "z", "y", "x"},
                 spectra(transform, i, factors));
    }
    return;
  }
  std::optional<Radiation> radiation;
  if (far != nullptr) radiation.emplace(model_, monitor, kernels_);
  std::vector<double> power(factors.size());
  for (size_t i = 0; i < request.taps.size(); i += 2) {
    const std::array fields{spectra(transform, i, factors), spectra(transform, i + 1, factors)};
    const std::vector<double>& weights = request.taps[i].weights;
    for (size_t k = 0; k < fields[0].size(); ++k)
      power[k / weights.size()] +=
          weights[k % weights.size()] * (fields[0][k] * std::conj(fields[1][k])).real() / 2;
    if (radiation) radiation->add(request.taps[i], request.taps[i + 1].tap.component, fields);
  }
  output.put("power", per.empty() ? "W" : "W/Hz^2", {"frequency"}, power);
  if (!radiation) return;
  std::vector<double> accepted;
  if (transform.run < model_.first_source_run)
    accepted = accepted_power(model_, transform.run,
                              port_spectra(transform.run, steps, request.frequencies));
  std::vector<double> incident;
  const Drive& drive = model_.first_drive(transform.run);
  const auto own = spectrum_of(drive.waveform, model_.step, steps, request.frequencies);
  for (size_t f = 0; f < own.size() && drive.incident_power > 0; ++f)
    incident.push_back(drive.incident_power * std::norm(own[f] * factors[f]));
  radiation->write(output, power, accepted, incident);
}

void Recorder::finish(const State& state, int64_t steps, Sink& sink,
                      std::vector<PortSpectra>& ports) {
  for (const Film& film : films_) {
    if (film.request->steps.empty() || steps < film.request->steps[0])
      shoot(film, state, steps, sink);
  }
  for (const Transform& transform : transforms_) write(transform, steps, sink);
  for (int run = batch_.first_run; run < batch_.end_run() && !model_.ports.empty(); ++run)
    ports.push_back(port_spectra(run, steps, model_.scene.port_frequencies));
}

void Recorder::keep(Archive& archive) {
  for (const Transform& transform : transforms_) {
    for (size_t i = 0; i < transform.starts.size(); ++i) {
      const Tap& tap = transform.request->taps[i / model_.parts()].tap;
      const Cells own = own_points(tap, model_.grid, model_.slab);
      for (size_t f = 0; f < transform.request->frequencies.size(); ++f) {
        const DevicePointer start =
            sum_buffer_->pointer() +
            (transform.starts[i] + 2 * own.count() * static_cast<int64_t>(f)) * bytes_;
        std::vector<double> sums = archive.reads() ? std::vector<double>(2 * tap.points().count())
                                                   : collected(tap, start, 1, 2);
        archive.fixed(std::span(sums));
        if (archive.reads())
          upload_reals(kernels_.device(), start, kernels_.precision(),
                       run_of(model_.slab, tap.points().high, 2, own, sums));
      }
    }
  }
  for (std::vector<Complex>& series : series_) archive.list(series);
}

}  // namespace undula::fdtd

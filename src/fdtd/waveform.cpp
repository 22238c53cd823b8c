#include "fdtd/waveform.hpp"

#include <bit>
#include <undula/fft.hpp>

#include "core/units.hpp"

namespace undula::fdtd {
namespace {

// Each shape has a Gaussian exp(-(t / width)^2), centred this many widths after the start.
constexpr double kWidthsToPeak = 4.5;

double width_of(const Waveform& w) {
  const double tenfold = std::sqrt(std::log(10.0)) / kPi;
  switch (w.kind) {
    case Waveform::Kind::pulse: return 2 * tenfold / (w.bandwidth > 0 ? w.bandwidth : w.frequency);
    case Waveform::Kind::gaussian: return tenfold / w.frequency;
    case Waveform::Kind::ricker: return 1 / (kPi * w.frequency);
    default: return 3 / (kWidthsToPeak * w.frequency);
  }
}

// A cubic through the four nearest samples.
double interpolated(const std::vector<double>& samples, double place) {
  if (!(place > -2 && place < static_cast<double>(samples.size()) + 1)) return 0;
  const auto i = static_cast<int64_t>(std::floor(place));
  const double s = place - static_cast<double>(i);
  const auto at = [&](int64_t k) { return k < 0 || k >= std::ssize(samples) ? 0 : samples[k]; };
  return s * (s - 1) * ((s + 1) * at(i + 2) - (s - 2) * at(i - 1)) / 6 +
         (s + 1) * (s - 2) * ((s - 1) * at(i) - s * at(i + 1)) / 2;
}

}  // namespace

void check(const Waveform& w, const Blame& blame) {
  blame.require_not_negative(w.delay, "delay");
  if (w.kind != Waveform::Kind::samples) {
    blame.require_positive(w.frequency, "frequency");
    return blame.require_not_negative(w.bandwidth, "bandwidth");
  }
  blame.require_positive(w.interval, "interval between samples");
  blame.require(std::ranges::all_of(w.samples, [](double sample) { return std::isfinite(sample); }),
                "has a sample that is not finite");
  blame.require(peak_of(w) > 0, "has no samples but zeros");
}

double value_at(const Waveform& w, double time) {
  if (w.kind == Waveform::Kind::samples)
    return interpolated(w.samples, (time - w.delay) / w.interval);
  const double u = (time - w.delay) / width_of(w) - kWidthsToPeak;
  const auto carrier = [&] { return std::sin(2 * kPi * w.frequency * u * width_of(w)); };
  switch (w.kind) {
    case Waveform::Kind::pulse: return carrier() * std::exp(-u * u);
    case Waveform::Kind::gaussian: return std::exp(-u * u);
    case Waveform::Kind::ricker: return (1 - 2 * u * u) * std::exp(-u * u);
    default: return carrier() * std::erfc(-u) / 2;
  }
}

double peak_of(const Waveform& w) {
  double peak = w.kind == Waveform::Kind::samples ? 0 : 1;
  for (const double sample : w.samples) peak = std::max(peak, std::abs(sample));
  return peak;
}

double end_of(const Waveform& w) {
  if (w.kind == Waveform::Kind::sine) return std::numeric_limits<double>::infinity();
  return w.delay + (w.kind == Waveform::Kind::samples
                        ? w.interval * static_cast<double>(w.samples.size() + 1)
                        : 2 * kWidthsToPeak * width_of(w));
}

Band band_of(const Waveform& w, double level) {
  if (w.kind == Waveform::Kind::pulse || w.kind == Waveform::Kind::sine) {
    const double spread = std::sqrt(-std::log(level)) / (kPi * width_of(w));
    return w.kind == Waveform::Kind::sine && level >= 0.1
               ? Band{w.frequency, w.frequency}
               : Band{std::max(0.0, w.frequency - spread), w.frequency + spread};
  }
  // Twice the rate of samples shows what their interpolation adds.
  const double interval = w.kind == Waveform::Kind::samples ? w.interval / 2 : width_of(w) / 8;
  const auto count = static_cast<size_t>((end_of(w) - w.delay) / interval) + 8;
  std::vector<std::complex<double>> signal(std::bit_ceil(std::max<size_t>(2 * count, 4096)));
  for (size_t i = 0; i < count; ++i)
    signal[i] = value_at(w, w.delay + (static_cast<double>(i) - 4) * interval);
  std::vector<std::complex<double>> spectrum(signal.size());
  fft::Plan(fft::Transform{.shape = {std::ssize(signal)}, .precision = Precision::float64},
            Device("cpu"))
      .execute(signal, spectrum);
  spectrum.resize(signal.size() / 2);
  double peak = 0;
  for (const auto bin : spectrum) peak = std::max(peak, std::abs(bin));
  const auto is_strong = [&](std::complex<double> bin) { return std::abs(bin) > level * peak; };
  const double resolution = 1 / (interval * static_cast<double>(signal.size()));
  return {
      resolution *
          static_cast<double>(std::ranges::find_if(spectrum, is_strong) - spectrum.begin()),
      resolution * static_cast<double>(spectrum.rend() - std::find_if(spectrum.rbegin(),
                                                                      spectrum.rend(), is_strong))};
}

std::vector<std::complex<double>> spectrum_of(const Waveform& w, double step, int64_t steps,
                                              std::span<const double> frequencies) {
  std::vector<std::complex<double>> samples(
      static_cast<size_t>(std::min(static_cast<double>(steps), end_of(w) / step + 1)));
  for (size_t n = 0; n < samples.size(); ++n)
    samples[n] = value_at(w, (static_cast<double>(n) + 0.5) * step);
  std::vector<std::complex<double>> spectrum;
  for (const double frequency : frequencies)
    spectrum.push_back(fourier_sum(samples, step / 2, step, frequency));
  return spectrum;
}

std::complex<double> fourier_sum(std::span<const std::complex<double>> samples, double start,
                                 double interval, double frequency) {
  const std::complex<double> turn = std::polar(1.0, -2 * kPi * frequency * interval);
  std::complex<double> sum = 0;
  for (auto sample = samples.rbegin(); sample != samples.rend(); ++sample)
    sum = sum * turn + *sample;
  return sum * std::polar(interval, -2 * kPi * frequency * start);
}

}  // namespace undula::fdtd

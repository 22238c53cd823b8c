#include "signal/pulse_compressor.hpp"

#include "core/error.hpp"
#include "signal/filter.hpp"

namespace undula::signal {
namespace {

Convolution as_correlation(const PulseCompression& compression) {
  require(!compression.samples.shape.empty(), "the samples need an axis");
  Sizes shape(compression.samples.shape.size(), 1);
  shape.back() = std::ssize(compression.waveform);
  require(shape.back() > 0, "the waveform is empty");
  require(shape.back() <= compression.samples.shape.back(),
          "the waveform has {} samples, and a pulse only {}", shape.back(),
          compression.samples.shape.back());
  return {compression.samples, {shape, true}, compression.precision,
          compression.mode,    {{-1}},        true};
}

}  // namespace

Waveform tapered(Waveform waveform, const Window& taper) {
  const std::vector<double> weights = taper.sampled(std::ssize(waveform), false);
  double energy = 0;
  for (size_t i = 0; i < waveform.size(); ++i) energy += std::norm(waveform[i] *= weights[i]);
  require(std::isfinite(energy) && energy > 0, "the waveform must be finite, and not all zeros");
  return waveform;
}

class PulseCompressor::State {
 public:
  State(const PulseCompression& compression, const runtime::Site& site)
      : device(site.device),
        blocking(as_correlation(compression), device.info(), false),
        passage(checked(compression.samples, site.precision, "the samples"), site.precision,
                blocking.result_shape, true),
        filter(make_filter(blocking, site)),
        spectrum(device, blocking.spectra_bytes()) {
    const Buffer taps =
        complex_buffer(device, site.precision, tapered(compression.waveform, compression.taper));
    filter->transform_kernel(taps.pointer(), spectrum.pointer(), nullptr);
    synchronize(device);
  }

  const Device device;
  const Blocking blocking;
  const Passage passage;
  const std::unique_ptr<Filter> filter;
  const Buffer spectrum;
};

PulseCompressor::PulseCompressor(const PulseCompression& compression, const Device& device,
                                 const Options& options)
    : state_(
          std::make_shared<State>(compression, site_for(device, compression.precision, options))) {}

void PulseCompressor::execute(DevicePointer samples, DevicePointer result,
                              const Stream& stream) const {
  state_->passage.check(device(), samples, result);
  state_->filter->apply(samples, state_->spectrum.pointer(), result, stream.native());
}

void PulseCompressor::execute(fft::HostInput samples, fft::HostOutput result) const {
  state_->passage.visit(device(), samples, result,
                        [&](DevicePointer from, DevicePointer to) { execute(from, to); });
}

const Sizes& PulseCompressor::result_shape() const { return state_->blocking.result_shape; }

const Device& PulseCompressor::device() const { return state_->device; }

std::int64_t PulseCompressor::workspace_bytes() const {
  return state_->spectrum.bytes() + state_->filter->workspace_bytes();
}

std::string PulseCompressor::describe() const { return state_->blocking.describe(); }

}  // namespace undula::signal

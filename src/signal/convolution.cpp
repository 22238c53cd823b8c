#include "runtime/workspace.hpp"
#include "signal/filter.hpp"

namespace undula::signal {

class ConvolutionPlan::State {
 public:
  State(const Convolution& convolution, const runtime::Site& site)
      : device(site.device),
        blocking(convolution, device.info(), true),
        passage(checked(convolution.signal, site.precision, "the signal"), site.precision,
                blocking.result_shape, blocking.is_complex()),
        kernel(extent_of(checked(convolution.kernel, site.precision, "the kernel"), site.precision,
                         "the kernel")),
        filter(make_filter(blocking, site)),
        spectra(device, blocking.spectra_bytes()) {}

  const Device device;
  const Blocking blocking;
  const Passage passage;
  const runtime::Extent kernel;
  const std::unique_ptr<Filter> filter;
  mutable runtime::Workspace spectra;
};

ConvolutionPlan::ConvolutionPlan(const Convolution& convolution, const Device& device,
                                 const Options& options)
    : state_(
          std::make_shared<State>(convolution, site_for(device, convolution.precision, options))) {}

void ConvolutionPlan::execute(DevicePointer signal, DevicePointer kernel, DevicePointer result,
                              const Stream& stream) const {
  const State& s = *state_;
  s.passage.check(s.device, signal, result);
  runtime::check_pointer(s.device, s.kernel, kernel);
  runtime::check_apart(s.device, s.passage.out, result, s.kernel, kernel);
  if (s.blocking.is_swapped) std::swap(signal, kernel);
  s.spectra.use(stream.native(), [&](DevicePointer spectra) {
    s.filter->transform_kernel(kernel, spectra, stream.native());
    s.filter->apply(signal, spectra, result, stream.native());
  });
}

void ConvolutionPlan::execute(fft::HostInput signal, fft::HostInput kernel,
                              fft::HostOutput result) const {
  runtime::Visit visit(device());
  const DevicePointer taps = visit.input(state_->kernel, kernel);
  state_->passage.visit(device(), signal, result,
                        [&](DevicePointer from, DevicePointer to) { execute(from, taps, to); });
}

const Sizes& ConvolutionPlan::result_shape() const { return state_->blocking.result_shape; }

const Device& ConvolutionPlan::device() const { return state_->device; }

std::int64_t ConvolutionPlan::workspace_bytes() const {
  return state_->blocking.spectra_bytes() + state_->filter->workspace_bytes();
}

std::string ConvolutionPlan::describe() const { return state_->blocking.describe(); }

}  // namespace undula::signal

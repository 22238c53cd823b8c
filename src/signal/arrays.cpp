#include "signal/arrays.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "runtime/buffers.hpp"

namespace undula::signal {

// A generated file defines this.
runtime::VectorKernel vector_kernel(std::string_view name, Precision precision);

Samples checked(Samples samples, Precision precision, const char* name) {
  require(std::ssize(samples.shape) <= fft::kMaxRank / 2,
          "{}: {} dimensions are past the limit of {}", name, samples.shape.size(),
          fft::kMaxRank / 2);
  for (const int64_t size : samples.shape)
    require(size > 0, "{}: the array is empty: its shape is ({})", name,
            fmt::join(samples.shape, ", "));
  require(checked_product(samples.shape) < int64_t{1} << 42,
          "{}: the array has more than 2^42 elements", name);
  if (samples.strides.empty()) samples.strides = runtime::row_major(samples.shape);
  require(samples.strides.size() == samples.shape.size(),
          "{}: there are {} strides for {} dimensions", name, samples.strides.size(),
          samples.shape.size());
  require(samples.element == Element::native || precision == Precision::float32,
          "{}: narrow numbers need float32 precision", name);
  return samples;
}

runtime::Extent extent_of(const Samples& samples, Precision precision, const char* name) {
  const auto wide =
      runtime::Extent::strided(name, precision, samples.is_complex, samples.shape, samples.strides);
  const int ratio = real_bytes(precision) / element_bytes(samples.element, precision);
  return {name, wide.real_bytes / ratio, wide.element_bytes / ratio, wide.low / ratio,
          wide.high / ratio};
}

Passage::Passage(const Samples& samples, Precision precision, Sizes shape, bool gives_complex)
    : result_shape(std::move(shape)),
      in(extent_of(samples, precision, "the samples")),
      out(runtime::Extent::dense("the result", precision, gives_complex,
                                 checked_product(result_shape))) {}

void Passage::check(const Device& device, DevicePointer from, DevicePointer to) const {
  runtime::check_pointer(device, in, from);
  runtime::check_pointer(device, out, to);
  runtime::check_apart(device, out, to, in, from);
}

void Passage::visit(const Device& device, fft::HostInput from, fft::HostOutput to,
                    const std::function<void(DevicePointer, DevicePointer)>& run) const {
  runtime::Visit visit(device);
  const DevicePointer source = visit.input(in, from);
  run(source, visit.output(out, to));
  visit.finish();
}

runtime::Site site_for(const Device& device, Precision precision, const Options& options) {
  require(0 <= options.threads && options.threads <= 1024, "threads must be from 0 to 1024, not {}",
          options.threads);
  return {device, precision, options.threads, vector_kernel};
}

Buffer complex_buffer(const Device& device, Precision precision,
                      std::span<const std::complex<double>> numbers) {
  return real_buffer(device, precision,
                     {reinterpret_cast<const double*>(numbers.data()), 2 * numbers.size()});
}

}  // namespace undula::signal

// With f = f0 + k rate / N and delay = (first + p) / rate,
//   H[k] = exp(-2 pi i f first / rate) sum over p of (gain[p] exp(-2 pi i f0 p / rate)) W^(k p).
#include "channel/grid_transform.hpp"

#include <cmath>
#include <functional>

#include "channel/frequencies.hpp"
#include "core/integers.hpp"
#include "core/units.hpp"
#include "runtime/buffers.hpp"

namespace undula::channel {
namespace {

// Nothing, if all are 1.
std::optional<Buffer> phasors(const Device& device, Precision precision, int64_t count,
                              const std::function<long double(int64_t)>& turns) {
  std::vector<double> parts;
  bool is_needed = false;
  for (int64_t i = 0; i < count; ++i) {
    const double angle = -2 * kPi * static_cast<double>(std::remainder(turns(i), 1.0L));
    is_needed = is_needed || angle != 0;
    parts.insert(parts.end(), {std::cos(angle), std::sin(angle)});
  }
  if (!is_needed) return std::nullopt;
  return real_buffer(device, precision, parts);
}

}  // namespace

std::optional<int64_t> GridTransform::length_for(const Response& response) {
  const std::vector<EvenRun> runs = even_runs(response.frequencies);
  if (!response.grid || response.adjoint || runs.size() != 1 || runs[0].spacing <= 0 ||
      checked_product(response.shape) == 0)
    return std::nullopt;
  const long double bins = response.grid->rate / runs[0].spacing;
  if (bins > 1 << 26) return std::nullopt;
  const int64_t length = std::llround(bins);
  // The last tap at the last frequency must be off by no more than its own rounding.
  const double largest =
      std::max(std::abs(response.frequencies.front()), std::abs(response.frequencies.back()));
  const long double drift =
      std::abs(response.grid->rate / length - runs[0].spacing) * runs[0].count;
  if (length < std::max(response.shape.back(), runs[0].count) || drift > 0x1p-50 * largest)
    return std::nullopt;
  return length;
}

bool GridTransform::beats_direct_sum(const Response& response, int64_t length,
                                     const DeviceInfo& device) {
  const auto n = static_cast<double>(length);
  const double direct = 2.5 * static_cast<double>(response.shape.back()) *
                        static_cast<double>(response.frequencies.size());
  // An FFT's operations run at less of the peak, and a large prime factor takes more of them.
  const double per_point =
      (device.is_gpu ? 5 : 8) * std::log2(n) * (largest_prime_factor(length) > 13 ? 3 : 1);
  return n * per_point < direct;
}

GridTransform::GridTransform(const Response& response, int64_t length, const Device& device,
                             int threads) {
  const SampleGrid grid = response.grid.value();
  const std::vector<double>& frequencies = response.frequencies;
  window_ = phasors(device, response.precision, response.shape.back(), [&](int64_t p) {
    return frequencies[0] * (p / static_cast<long double>(grid.rate));
  });
  weight_ = phasors(device, response.precision, std::ssize(frequencies), [&](int64_t k) {
    return frequencies[k] * (grid.first / static_cast<long double>(grid.rate));
  });
  fft::Transform transform{.shape = response.shape,
                           .axes = std::vector{-1},
                           .precision = response.precision,
                           .input = {.strides = response.gain_strides, .shape = response.shape},
                           .output = {.shape = response.shape}};
  transform.shape.back() = length;
  transform.output.shape.back() = std::ssize(frequencies);
  fft::Multiplier along_last{true, std::vector<int64_t>(response.shape.size())};
  along_last.strides.back() = 1;
  if (window_) transform.input.multiplier = along_last;
  if (weight_) transform.output.multiplier = along_last;
  plan_.emplace(transform, device, fft::Options{.threads = threads});
}

void GridTransform::run(DevicePointer gains, DevicePointer result, void* stream) const {
  plan_->execute(gains, result, Stream::borrow(stream),
                 {window_ ? window_->pointer() : DevicePointer(),
                  weight_ ? weight_->pointer() : DevicePointer()});
}

}  // namespace undula::channel

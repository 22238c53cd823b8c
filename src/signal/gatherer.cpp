#include "signal/gatherer.hpp"

#include <cmath>

#include "signal/math/kernels.hpp"

namespace undula::signal {

Gatherer::Gatherer(const runtime::Site& site)
    : site_(site),
      function_(site, gather_kernel()),
      starts_(site.device, 1 << 16),
      numbers_(site.device, 1 << 18) {}

std::vector<double> Gatherer::operator()(DevicePointer from, const Sizes& starts, int64_t count,
                                         int64_t step, const Stream& stream) const {
  const std::lock_guard lock(mutex_);
  const int64_t total = std::ssize(starts) * count;
  const auto make_room = [&](Buffer& buffer, int64_t bytes) {
    if (buffer.bytes() < bytes) buffer = Buffer(site_.device, 2 * bytes);
  };
  make_room(starts_, 8 * std::ssize(starts));
  make_room(numbers_, total * real_bytes(site_.precision));
  starts_.upload(std::as_bytes(std::span(starts)), stream);
  function_.launch(std::ssize(starts), static_cast<double>(total),
                   {numbers_.pointer(), from, starts_.pointer(), count, step}, stream.native());
  const auto fetch = [&](auto numbers) {
    numbers_.download(std::as_writable_bytes(std::span(numbers)), stream);
    return std::vector<double>(numbers.begin(), numbers.end());
  };
  return site_.precision == Precision::float32 ? fetch(std::vector<float>(total))
                                               : fetch(std::vector<double>(total));
}

double peak_offset(double before, double middle, double after) {
  if (!(before > 0 && after > 0 && middle >= std::max(before, after) &&
        middle > std::min(before, after) && std::isfinite(middle)))
    return 0;
  const double rise = std::log(middle / before);
  const double fall = std::log(middle / after);
  return (rise - fall) / (2 * (rise + fall));
}

}  // namespace undula::signal

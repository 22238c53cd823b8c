#include "signal/gatherer.hpp"

#include <cmath>
#include <cstring>

#include "signal/math/kernels.hpp"

namespace undula::signal {

Gatherer::Gatherer(const runtime::Site& site)
    : site_(site),
      function_(site, gather_kernel()),
      starts_(site.device, 1 << 16, true),
      numbers_(site.device, 1 << 18, true) {}

std::vector<double> Gatherer::operator()(DevicePointer from, const Sizes& starts, int64_t count,
                                         int64_t step, const Stream& stream) const {
  const std::lock_guard lock(mutex_);
  const int64_t total = std::ssize(starts) * count;
  const auto make_room = [&](runtime::SharedBuffer& buffer, int64_t bytes) {
    if (std::ssize(buffer.host()) < bytes) buffer = {site_.device, 2 * bytes, true};
    return bytes;
  };
  const int64_t start_bytes = make_room(starts_, 8 * std::ssize(starts));
  const int64_t number_bytes = make_room(numbers_, total * real_bytes(site_.precision));
  std::memcpy(starts_.host().data(), starts.data(), start_bytes);
  starts_.send(start_bytes, stream);
  function_.launch(std::ssize(starts), static_cast<double>(total),
                   {numbers_.pointer(), from, starts_.pointer(), count, step}, stream.native());
  numbers_.fetch(number_bytes, stream);
  const auto widened = [&](const auto* numbers) {
    return std::vector<double>(numbers, numbers + total);
  };
  const void* const numbers = numbers_.host().data();
  return site_.precision == Precision::float32 ? widened(static_cast<const float*>(numbers))
                                               : widened(static_cast<const double*>(numbers));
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

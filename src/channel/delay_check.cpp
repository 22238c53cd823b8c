#include "channel/delay_check.hpp"

#include "channel/generated.hpp"
#include "channel/math/kernels.hpp"
#include "core/error.hpp"
#include "runtime/buffers.hpp"

namespace undula::channel {

DelayCheck::DelayCheck(const runtime::Site& site, const std::vector<std::array<int64_t, 2>>& runs,
                       int64_t step, bool are_doubles)
    : site_(site.device, Precision::float32, site.threads, channel_response::vector_kernel),
      function_(site_, nonfinite_kernel(), {128, 1}),
      flag_(zeroed_buffer(site.device, 4)),
      runs_(flag_),
      step_(step),
      are_doubles_(are_doubles),
      aside_(site.device),
      turnstile_(site.device.driver().create_turnstile()) {
  constexpr int64_t kLongest = 1024;
  std::vector<std::array<int64_t, 2>> items;
  for (auto [start, count] : runs) {
    delays_ += count;
    while (count > 0) {
      const bool goes_on = !items.empty() && items.back()[1] < kLongest &&
                           items.back()[0] + items.back()[1] * step == start;
      if (!goes_on) items.push_back({start, 0});
      const int64_t taken = std::min(count, kLongest - items.back()[1]);
      items.back()[1] += taken;
      start += taken * step;
      count -= taken;
    }
  }
  items_ = std::ssize(items);
  runs_ = buffer_of(site.device, items);
  synchronize(site.device);
}

void DelayCheck::around(DevicePointer delays, void* stream,
                        const std::function<void()>& work) const {
  if (items_ == 0 || site_.device.driver().is_capturing(stream)) return work();
  std::unique_lock lock(mutex_);
  function_.launch(items_, static_cast<double>(delays_),
                   {flag_.pointer(), delays, delays, runs_.pointer(), int64_t{are_doubles_}, step_},
                   stream);
  if (site_.is_cpu()) {
    hear();
    lock.unlock();
    return work();
  }
  turnstile_->release(stream);
  work();
  turnstile_->acquire(aside_.native());
  hear();
}

void DelayCheck::hear() const {
  std::array<float, 1> flag{};
  flag_.download(std::as_writable_bytes(std::span(flag)), aside_);
  if (flag[0] == 0) return;
  flag_.upload(std::as_bytes(std::span<const float>(std::array{0.0F})), aside_);
  fail(ErrorKind::invalid_input, "the delays hold a NaN or an infinity");
}

}  // namespace undula::channel

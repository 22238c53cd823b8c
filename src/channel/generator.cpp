#include "channel/generator.hpp"

#include "channel/draws.hpp"
#include "channel/frequencies.hpp"
#include "channel/generated.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::channel {

Generator::Generator(const Draw& draw, const Device& device, int threads)
    : site(device, draw.precision, threads, channel_fading::vector_kernel),
      first_link_(draw.first_link),
      turnstile_(device.driver().create_turnstile()) {
  const auto key = key_for(draw.seed, Purpose::gains);
  key_ = {key[0], key[1]};
}

DevicePointer Generator::grown(std::optional<Buffer>& buffer, int64_t bytes, void* stream) const {
  if (!buffer || buffer->bytes() < bytes) {
    site.device.driver().synchronize(stream);
    buffer.emplace(site.device, bytes);
  }
  return buffer->pointer();
}

void Generator::generate(std::span<const double> times, DevicePointer gains, void* stream) {
  for (const double time : times) require(std::abs(time) < 1e12, "{} s is no time", time);
  if (times.empty() || shape[0] == 0) return;
  const std::vector<double> parts = split(times, site.precision);
  const std::vector<float> singles(parts.begin(), parts.end());
  const auto bytes = site.precision == Precision::float32 ? std::as_bytes(std::span(singles))
                                                          : std::as_bytes(std::span(parts));
  const std::lock_guard lock(mutex_);
  turnstile_->acquire(stream);
  const DevicePointer table = grown(times_, std::ssize(bytes), stream);
  site.device.driver().upload(table, bytes, stream);
  enqueue(table, std::ssize(times), gains, stream);
  turnstile_->release(stream);
}

}  // namespace undula::channel

#include "signal/stream.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <utility>

#include "core/integers.hpp"
#include "core/jobs.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/shared_buffer.hpp"

namespace undula::signal {

Flow::Flow(const Device& device, int64_t frames, int64_t in_bytes, int64_t out_bytes, int threads)
    : device(device), in_bytes(in_bytes), out_bytes(out_bytes) {
  constexpr int64_t kMostBytes = 256 << 20;
  const bool is_cpu = device.info().backend == Backend::cpu;
  const int64_t each = checked_add(in_bytes, out_bytes);
  const int64_t wanted = frames == 0 ? 256 << 10 : is_cpu ? 1 << 20 : 32 << 20;
  per_chunk = std::max<int64_t>(1, wanted / each);
  const int64_t chunks = frames == 0 ? 1024 : ceil_div(frames, per_chunk);
  if (frames > 0) per_chunk = ceil_div(frames, chunks);
  if (threads == 0) threads = runtime::default_threads();
  lanes = static_cast<int>(std::min(
      chunks, std::clamp<int64_t>(kMostBytes / (per_chunk * each), 2, is_cpu ? threads + 1 : 3)));
  threads_each = std::max(1, threads / lanes);
}

int64_t Flow::run(const Read& read, const Compute& compute) const {
  std::mutex reading;
  std::mutex writing;
  std::condition_variable turn;
  int64_t taken = 0;
  int64_t delivered = 0;
  bool has_ended = false;
  std::atomic<bool> has_failed = false;
  const auto work = [&] {
    const Stream stream(device);
    const runtime::SharedBuffer in(device, checked_multiply(per_chunk, in_bytes));
    const runtime::SharedBuffer out(device, checked_multiply(per_chunk, out_bytes));
    while (true) {
      std::unique_lock reader(reading);
      if (std::exchange(has_ended, true) || has_failed) return;
      const int64_t count = read(in.host());
      const int64_t first = std::exchange(taken, taken + count);
      has_ended = count < per_chunk;
      reader.unlock();
      if (count == 0) return;
      std::ranges::fill(in.host().subspan(count * in_bytes), std::byte());
      in.send(per_chunk * in_bytes, stream);
      const Deliver deliver = compute(in.pointer(), out.pointer(), stream);
      out.fetch(count * out_bytes, stream);
      std::unique_lock writer(writing);
      turn.wait(writer, [&] { return delivered == first || has_failed; });
      if (has_failed) return;
      deliver(first, out.host().first(count * out_bytes));
      delivered += count;
      turn.notify_all();
    }
  };
  run_jobs(
      lanes,
      [&](size_t /*lane*/) {
        try {
          work();
        } catch (...) {
          const std::lock_guard lock(writing);
          has_failed = true;
          turn.notify_all();
          throw;
        }
      },
      lanes);
  return delivered;
}

}  // namespace undula::signal

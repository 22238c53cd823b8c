#pragma once

#include <functional>
#include <undula/device.hpp>

namespace undula::signal {

// A long series of equal frames on its way through a device, in bounded memory. Several threads
// each take a chunk from start to end, so reading, copying, computing and writing overlap.
struct Flow {
  // With `frames` of 0 their number is not known, and each goes on as soon as it has come.
  Flow(const Device& device, std::int64_t frames, std::int64_t in_bytes, std::int64_t out_bytes,
       int threads);

  // Makes it one chunk, for frames that cannot be read apart.
  void take_all(std::int64_t frames, int threads) {
    per_chunk = frames;
    lanes = 1;
    threads_each = threads;
  }

  // Fills the chunk or its start, and says how many frames that is. It is called in turn.
  using Read = std::function<std::int64_t(std::span<std::byte> chunk)>;
  // What is done with a chunk's results, in the order of the chunks.
  using Deliver = std::function<void(std::int64_t first_frame, std::span<const std::byte> results)>;
  // Enqueues the work on a whole chunk, in which zeros follow the last frame.
  using Compute = std::function<Deliver(DevicePointer in, DevicePointer out, const Stream& stream)>;

  // Gives the number of frames.
  std::int64_t run(const Read& read, const Compute& compute) const;

  Device device;
  std::int64_t in_bytes, out_bytes;  // Of a frame.
  std::int64_t per_chunk;
  int lanes, threads_each;
};

}  // namespace undula::signal

#pragma once

#include "fft/device_plan.hpp"

// Transforms of arrays in the host's memory.
namespace undula::fft {

// Each from its lowest address, and cut to its footprint. Only the output is written.
using HostArrays = std::array<std::span<std::byte>, kArrays>;

HostArrays checked_host_arrays(const Statement& statement,
                               const std::array<HostInput, kArrays>& given);

// Works on the arrays where they are if the device can, and otherwise copies them whole.
void run_whole(const Statement& statement, const Device& device, const HostArrays& arrays,
               const std::function<void(const Pointers&)>& run);

// Sends a batch through a GPU a chunk at a time. Several threads each have a stream and pinned
// memory of their own, so that copying in, computing and copying out overlap.
class Pipeline {
 public:
  // Whether the first axis is a batch that is large enough, and whose transforms do not interleave.
  static bool suits(const Transform& transform, const Statement& statement,
                    const DeviceInfo& device);

  Pipeline(const Transform& transform, const Statement& statement, const Device& device,
           Options options);

  void run(const HostArrays& arrays);

 private:
  struct Lane {
    Stream stream;
    std::shared_ptr<std::byte> pinned;
    std::vector<Buffer> arrays;
    Buffer workspace;
  };
  void run_chunk(const Lane& lane, int64_t chunk, const HostArrays& arrays) const;

  Device device_;
  int64_t batch_, chunk_size_;
  std::optional<DevicePlan> full_, last_;
  std::mutex mutex_;
  std::vector<Lane> lanes_;
};

}  // namespace undula::fft

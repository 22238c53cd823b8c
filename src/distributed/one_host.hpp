#pragma once

#include "distributed/route.hpp"

namespace undula::distributed {

// The CPUs of one host need no messages. Their passes meet in an array that all of them map.
class OnOneHost {
 public:
  // Nothing, on all ranks, if the route or the host does not allow it.
  static std::optional<OnOneHost> make(const Transform& transform, const Route& route, Ranks& ranks,
                                       const Device& device, const fft::Options& options);

  // The ranks must meet between one call and the next.
  void execute(DevicePointer input, DevicePointer output, Ranks& ranks) const;

  std::vector<Stage> stages;
  std::int64_t held_bytes = 0;

 private:
  struct Pass {
    std::optional<fft::Plan> plan;
    DevicePointer in, out;  // In the common array.
  };
  std::shared_ptr<void> memory_;
  std::vector<Pass> passes_;
};

}  // namespace undula::distributed

#pragma once

#include <mutex>

#include "runtime/team_function.hpp"

namespace undula::channel {

// Refuses delays that are not finite, where they lie. A GPU goes on to the work itself while the
// host waits for the verdict.
class DelayCheck {
 public:
  // A run is a start and a count.
  DelayCheck(const runtime::Site& site, const std::vector<std::array<std::int64_t, 2>>& runs,
             std::int64_t step, bool are_doubles);

  void around(DevicePointer delays, void* stream, const std::function<void()>& work) const;

 private:
  void hear() const;

  runtime::Site site_;
  runtime::TeamFunction function_;
  Buffer flag_, runs_;
  std::int64_t items_ = 0, step_, delays_ = 0;
  bool are_doubles_;
  Stream aside_;
  std::unique_ptr<runtime::Turnstile> turnstile_;
  mutable std::mutex mutex_;
};

}  // namespace undula::channel

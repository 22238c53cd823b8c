#pragma once

#include "fdtd/stepper.hpp"
#include "runtime/driver.hpp"

namespace undula::fdtd::gpu {

// One step in place, as a kernel for H and one for E with a thread for each cell. It runs on any
// device, and makes the steps that are left over from whole passes.
class PlainStep {
 public:
  explicit PlainStep(const Resident& resident);
  void operator()(const State& state, const Buffer& table, const SiteData& sites) const;

 private:
  const Resident& resident_;
  int threads_;
  std::array<std::shared_ptr<const runtime::Function>, 2> halves_;
};

}  // namespace undula::fdtd::gpu

#pragma once

#include "fdtd/stepper.hpp"

namespace undula::fdtd::cpu {

// Several steps are made for a block of rows while it is in the cache.
struct Schedule {
  int steps = 1;
  int64_t rows = 1;  // Along y.
};

// For the device's cache.
Schedule best_schedule(const Resident& resident, const Demands& demands);

std::unique_ptr<Stepper> make_stepper(const Resident& resident, const Schedule& schedule,
                                      int threads);

}  // namespace undula::fdtd::cpu

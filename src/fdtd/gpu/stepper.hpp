#pragma once

#include "fdtd/gpu/schedule.hpp"
#include "fdtd/stepper.hpp"

namespace undula::fdtd::gpu {

// Those that suit the device, whatever the lattice.
std::vector<Schedule> schedules(const DeviceInfo& device);

// Takes the best of the schedules that fit, and plain steps if there is none.
std::unique_ptr<Stepper> make_stepper(const Resident& resident, const Demands& demands,
                                      std::span<const Schedule> schedules);

}  // namespace undula::fdtd::gpu

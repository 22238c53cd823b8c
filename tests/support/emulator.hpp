#pragma once

#include <undula/device.hpp>

namespace undula::test {

// The limits of an H100, and of the least that OpenCL devices offer.
DeviceInfo hopper_limits();
DeviceInfo small_opencl_limits();

// A device with these limits that interprets the IR on the host. A launch throws if it
//   - goes outside an allocation or its shared memory, or is misaligned;
//   - reads shared memory that nothing wrote;
//   - has two threads touch one place, one of them writing, with no barrier between them;
//   - touches a group of its cluster that may not have started or may have ended;
//   - computes an integer outside the range that the simplifier gave it;
//   - asks for more than the limits.
// It finds races by what is ordered, not by what happened to run first.
Device emulated_device(const DeviceInfo& limits);

}  // namespace undula::test

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <undula/device.hpp>

#include "fdtd/lattice.hpp"
#include "runtime/buffers.hpp"

namespace undula::fdtd {

// A lattice, and those of its tables that every device reads as they are.
struct Resident {
  Resident(const Device& device, const Lattice& lattice);

  Device device;
  const Lattice& lattice;
  Buffer rows, lines, maps;
};

// Where the fields and the stores are now, and how many numbers apart the fields' copies lie.
struct State {
  DevicePointer fields, memory;
  int64_t copy_stride = 0;
};

// For the first step of a pass; those of later steps follow. Both are [step][copy][site][8].
// A drive is added to the field after its update, and a capture is taken after that.
struct SiteData {
  DevicePointer drives, captures;

  SiteData after(int64_t steps, const Lattice& lattice) const {
    const int64_t bytes = steps * real_bytes(lattice.precision);
    return {drives + bytes * lattice.drives_per_step(),
            captures + bytes * lattice.captures_per_step()};
  }
};

// Holds a state, at first zero, and advances it on the default stream.
class Stepper {
 public:
  virtual ~Stepper() = default;
  // Makes one pass of at most `steps` steps, and says how many it made. It calls `await` before it
  // touches the lattice's halos, or changes as many planes beside them.
  virtual int pass(int64_t steps, const SiteData& sites, const std::function<void()>& await) = 0;
  virtual State state() const = 0;
  virtual std::string describe() const = 0;
};

// What the choice of a stepper goes by.
struct Demands {
  int64_t steps = 1;         // About how many the run will make.
  int64_t period = 1;        // Passes end at the multiples of this.
  int64_t memory_bytes = 0;  // For the state.
  int threads = 1;
  int steps_per_pass = 0;  // If the user fixes it.
  bool measures = false;   // Whether to time schedules even if the run is short.
};

}  // namespace undula::fdtd

#pragma once

#include "fdtd/model.hpp"
#include "fdtd/taps.hpp"

// What monitors need of the fields, whatever the device.
namespace undula::fdtd {

struct Request {
  const Monitor* monitor;
  // A surface has pairs of a tangential E and the H across it, and the first of each has weights:
  // its power is the sum of weight Re(E conj H) / 2.
  std::vector<WeightedTap> taps{};
  std::vector<double> frequencies{};  // If it has running transforms.
  std::vector<int64_t> steps{};       // If it has snapshots. With none, there is one at the end.
};

struct Requests {
  // Checks the monitors, and may add to the model's warnings.
  explicit Requests(Model& model);

  std::vector<Request> all;
  // How many steps apart transforms and ports take their samples.
  int64_t period = 0;
  int64_t least_steps = 0;       // To reach the snapshots that have times of their own.
  int64_t numbers_per_copy = 0;  // On the device.
};

Blame blame_for(const Monitor& monitor);

// The box of a far field.
Box radiating_box(const Model& model, const FarField& far, const Blame& blame);

}  // namespace undula::fdtd

#pragma once

#include <functional>

#include "fft/measure.hpp"

namespace undula::fft {

// The `number`th of an endless, repeatable series of problems of every class, sized for a device.
Problem training_problem(int number, const DeviceInfo& device);

struct Calibration {
  tune::Model model;
  int problems = 0;
  int plans = 0;
  // How much slower than the fastest plan that was timed the model's choice is, on average.
  double regret_before = 1, regret_after = 1;
};

// Told of each problem's rivals as they are timed.
using Progress = std::function<void(const std::vector<Timed>&)>;

// Times rival plans for about `seconds`, and fits the target's cost model to them.
Calibration calibrate(const Target& target, double seconds, const Progress& progress);

}  // namespace undula::fft

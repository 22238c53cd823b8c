#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <undula/device.hpp>
#include <vector>

namespace undula::tune {

// The positive constants of a cost model.
struct Model {
  std::string name;
  std::vector<std::string> labels;
  std::vector<double> weights;

  static Model from(std::string name,
                    std::initializer_list<std::pair<const char*, double>> entries);
};

// The model with the weights that were saved for this device in place of its own, if there are any.
Model fitted(Model model, const DeviceInfo& device);

// Returns whether the cache took it.
bool save(const Model& model, const DeviceInfo& device);

// A time that was measured, and what given weights make of it. Samples of one group are rivals,
// and stand together in a list.
struct Sample {
  int group;
  double seconds;
  std::function<double(std::span<const double>)> predict;
};

// The weights that best predict the samples, and above all their order among rivals. Those of which
// the samples say little stay near where they were.
std::vector<double> fit(const std::vector<double>& start, const std::vector<Sample>& samples);

// How much slower than the fastest of its group the sample is that the weights favour, as a
// geometric mean over the groups.
double regret(std::span<const double> weights, const std::vector<Sample>& samples);

}  // namespace undula::tune

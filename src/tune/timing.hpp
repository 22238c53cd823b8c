#pragma once

#include <vector>

#include "runtime/driver.hpp"

namespace undula::tune {

struct Patience {
  double seconds = 1e-3;  // The work is repeated until one timing is at least this long.
  int rounds = 5;
};

// The median seconds of each piece of work. They take turns, so that a machine whose speed drifts
// treats all alike.
std::vector<double> race(runtime::Driver& driver, const std::vector<runtime::Work>& entrants,
                         Patience patience = {});

// With numbers of about 1, whether they are read as float or as double.
void fill_with_random(const Device& device, const Buffer& buffer);

}  // namespace undula::tune

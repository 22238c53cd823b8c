#pragma once

#include <functional>

#include "io/cases.hpp"
#include "runtime/driver.hpp"
#include "settings.hpp"

namespace undula::cli {

// What a case is run on. A peer may overwrite them while it plans, and the input of c2r as it runs.
struct Arrays {
  DevicePointer in, out, spectrum;
};

// Another library, timed in the same run.
struct Peer {
  std::string name;
  // Plans Case::transform. Empty if the peer cannot do it.
  std::function<runtime::Work(const io::Case&, const Arrays&, int threads)> plan;
};

// For a peer's convolution: a pass of ours that only multiplies by the spectrum, in place.
fft::Plan multiplication(const io::Case& one, const Device& device);

// The cases of the settings' file, in the classes asked for.
std::vector<io::Case> chosen_cases(const Settings& settings);

// Times each case beside the floor and the peers, and checks that the peers agree with us. Writes
// a CSV row for each case, and each class's geometric means to standard error.
void run_benchmark(const Settings& settings, const Device& device,
                   const std::vector<Peer>& peers = {});

}  // namespace undula::cli

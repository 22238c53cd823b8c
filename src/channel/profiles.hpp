#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace undula::channel {

// In degrees: the azimuth and zenith at the terminal, then those at the station.
using Angles = std::array<double, 4>;

struct Cluster {
  double delay = 0, power = 0;
  Angles angles{};
  int part = 0;  // 0 for a whole cluster, or which of the three parts of a split one.
};

// The paths of a link. Their powers and the specular one add up to about 1.
struct Profile {
  std::vector<Cluster> clusters;
  double specular = 0;                          // It goes with the first cluster.
  Angles spreads{};                             // Of the rays in a cluster.
  double cross_ratio = 0, cross_deviation = 0;  // In dB.
  bool is_clustered = true;
};

// Refuses a name that is not the standards'.
Profile find_profile(std::string name, double delay_spread);

}  // namespace undula::channel

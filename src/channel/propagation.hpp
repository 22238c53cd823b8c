#pragma once

#include <undula/network.hpp>

#include "channel/draws.hpp"

// TR 38.901's formulas and tables for UMa and UMi. Lengths are in metres.
namespace undula::channel {

struct Geometry {
  double distance;  // On the ground.
  double site_height, user_height;

  double slant_distance() const { return std::hypot(distance, site_height - user_height); }
};

enum class Condition { line_of_sight, obstructed, indoor };

// The large-scale parameters, in the order in which they are correlated.
enum Parameter { kShadowing, kRice, kDelaySpread, kAsd, kAsa, kZsd, kZsa, kParameters };
using Parameters = std::array<double, kParameters>;

// Table 7.5-6. Shadowing and the K factor are in dB, and the others are logarithms.
struct Statistics {
  Parameters means, deviations, distances;
  std::vector<double> mixing;  // The lower root of their correlations.
  int clusters;
  double delay_scaling, cluster_shadowing, cross_ratio, cross_deviation;
  double cluster_delay_spread, cluster_asd, cluster_asa, cluster_zsa;
  double azimuth_scaling, zenith_scaling;  // Tables 7.5-2 and 7.5-4.
};

class Propagation {
 public:
  Propagation(const Layout& layout, double carrier);

  // Table 7.4.2-1, from the distance that is outdoors.
  double sight_probability(double distance, double user_height) const;
  // Table 7.4.1-1, in dB.
  double path_loss(const Geometry& geometry, bool has_sight, Draws& draws) const;

  // Section 7.4.3.1: in the legacy model each link has its own way indoors, and otherwise each
  // user.
  bool has_legacy_buildings() const { return building_ == Building::legacy; }
  double indoor_distance(Draws& draws) const;
  double building_loss(double indoor_distance, double normal) const;

  const Statistics& statistics(Condition condition) const {
    return statistics_[static_cast<int>(condition)];
  }

  // Tables 7.5-7 and 7.5-8. Indoors they go by the sight to the building.
  struct Departure {
    double mean, deviation, offset;
  };
  Departure zenith_departure(const Geometry& geometry, bool has_sight) const;

 private:
  bool is_macro_;
  int release_;
  Building building_;
  double gigahertz_;
  std::array<Statistics, 3> statistics_;
};

}  // namespace undula::channel

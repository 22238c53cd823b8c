#pragma once

#include "channel/profiles.hpp"
#include "channel/propagation.hpp"

namespace undula::channel {

inline constexpr int kSectorsPerSite = 3;

// Steps 1 to 4 of TR 38.901, section 7.5: where everything is, and what holds over long times.
class Drop {
 public:
  Drop(const Scenario& scenario, int threads);

  struct User {
    std::array<double, 3> place;
    bool is_indoor;
    double bearing, heading;
    double indoor_distance, building_draw;
  };

  // What a user's links to the sectors of one site share.
  struct SiteLink {
    Geometry geometry;
    Angles direct;
    Condition condition;
    bool has_sight;
    double path_loss;       // With the building's, in dB.
    Parameters parameters;  // Shadowing and the K factor in dB, and the others in s or degrees.

    double loss() const { return path_loss - parameters[kShadowing]; }
  };

  std::int64_t sectors() const { return kSectorsPerSite * std::ssize(sites); }
  std::int64_t site_link(std::int64_t user, std::int64_t sector) const {
    return user * std::ssize(sites) + sector / kSectorsPerSite;
  }
  AntennaArray sector_array(std::int64_t sector) const;
  AntennaArray user_array(std::int64_t user) const;

  Propagation propagation;
  std::vector<std::array<double, 3>> sites;
  std::vector<User> users;
  std::vector<SiteLink> links;
  std::vector<double> coupling_loss;  // [user][sector], in dB, with the elements' gains.

 private:
  struct Field;
  User place_user(std::int64_t number, const Layout& layout) const;
  SiteLink link(std::int64_t number, std::int64_t site, std::span<const Field> fields) const;

  std::uint64_t seed_;
  AntennaArray sector_, user_;
  double site_distance_;
  std::vector<std::complex<double>> images_;  // The shifts of the layout's copies, and 0.
};

}  // namespace undula::channel

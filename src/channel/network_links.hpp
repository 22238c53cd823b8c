#pragma once

#include <undula/network.hpp>

#include "channel/generator.hpp"

namespace undula::channel {

// What a scenario comes to: its links as [user][sector], and what is known of them beforehand.
struct NetworkLinks {
  NetworkLinks(const Scenario& scenario, const Device& device, int threads, const Share& share);

  std::int64_t first_user = 0;
  Reception reception;
  Results drop;
  std::vector<double> delays;
  std::unique_ptr<Generator> generator;  // Null for the caller's own taps.
};

}  // namespace undula::channel

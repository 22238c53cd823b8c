#pragma once

#include "runtime/team_function.hpp"

namespace undula::channel {

// Teams that have work for about `threads` threads between them, and how many of them that takes.
struct Crew {
  runtime::TeamShape shape;
  std::int64_t teams;
};
Crew crew_for(std::int64_t threads, int largest, const DeviceInfo& device);

// How many terms a team stages at once.
int chunk_for(std::int64_t terms, const runtime::TeamShape& shape, const runtime::Site& site);

}  // namespace undula::channel

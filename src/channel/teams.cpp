#include "channel/teams.hpp"

#include <algorithm>
#include <bit>

#include "channel/math/kernels.hpp"
#include "core/integers.hpp"

namespace undula::channel {

Crew crew_for(int64_t threads, int largest, const DeviceInfo& device) {
  constexpr int kWarp = 32;
  constexpr int kStaging = 8;           // Costs about as much as so many more threads.
  constexpr int kThreadsPerUnit = 512;  // Leaves each 128 registers.
  int size = static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<int64_t>(threads, 4, kWarp))));
  const auto cost = [&](int team) { return ceil_div(threads, team) * (team + kStaging); };
  for (int larger = 2 * kWarp; larger <= std::min(largest, device.threads_per_group);
       larger += kWarp) {
    if (cost(larger) < cost(size)) size = larger;
  }
  const int teams = std::max(1, kWarp / size);
  return {{size, teams, std::max(1, kThreadsPerUnit / (size * teams))}, ceil_div(threads, size)};
}

int chunk_for(int64_t terms, const runtime::TeamShape& shape, const runtime::Site& site) {
  if (site.is_cpu()) return kVectorChunk;
  const bool has_room = shape.teams == 1 && site.precision == Precision::float32;
  return terms <= 32 ? 32 : has_room ? 128 : shape.teams <= 2 ? 64 : 32;
}

}  // namespace undula::channel

#include "fdtd/gpu/schedule.hpp"

#include <fmt/core.h>

#include "runtime/driver.hpp"

namespace undula::fdtd::gpu {
namespace {

int registers(const Lattice& lattice, const Schedule& schedule, const Variant& variant) {
  const int stored = variant.stored_numbers(lattice);
  const int waiting = schedule.staged ? 0 : schedule.lookahead * (6 + stored);
  const int per_cell = 3 * schedule.steps + (variant.holds ? 7 * schedule.steps / 2 : 0) +
                       stored * schedule.steps + waiting + (variant.uses(0) ? 14 : 10);
  const int per_thread = variant.uses(1) ? 6 : 2;
  int addresses = 32;
  for (int store = 0; store < kStores; ++store) addresses += variant.uses(store) ? 3 : 0;
  return (per_cell * variant.cells + per_thread) * real_bytes(lattice.precision) / 4 + addresses;
}

}  // namespace

std::string describe(const Schedule& s) {
  return fmt::format("{} step{} a pass, {} x {} threads, loads {} {} ahead", s.steps,
                     s.steps == 1 ? "" : "s", s.resident, s.threads, s.staged ? "staged" : "held",
                     s.lookahead);
}

int Variant::stored_numbers(const Lattice& lattice) const {
  int count = 0;
  for (int store = 0; store < kStores; ++store)
    count += uses(store) ? lattice.components(store) : 0;
  return count;
}

SharedLayout::SharedLayout(const Lattice& lattice, const Schedule& schedule, const Variant& variant)
    : size(0) {
  const auto take = [&](int64_t count) { return std::exchange(size, size + round_up(count, 4)); };
  const int entries = schedule.threads + 1;
  const auto edges = [&] {
    return Edges{take(entries * variant.cells), take(entries * variant.cells), take(entries * 2)};
  };
  for (int level = 0; level < schedule.steps; ++level) {
    electric.push_back(edges());
    if (!variant.holds) electric.back().y = take(entries * variant.cells);
  }
  magnetic = edges();
  if (schedule.steps > 1) magnetic_apart = edges().x - magnetic.x;
  zeroed = size;
  z_line_width = variant.uses(2) ? 6 : 2;
  z_lines = take((kMostDepth / (z_line_width / 2) + 3 * schedule.steps) * z_line_width);
  if (variant.mixed && lattice.rows <= kSharedRows)
    table = take(lattice.physics.first_pole_slot() / 4 * 3 * kSharedRows);
  ring_slot = (6 + variant.stored_numbers(lattice)) * variant.cells * schedule.threads;
  ring = take(schedule.staged ? schedule.lookahead * ring_slot : 0);
}

std::optional<Variant> fitted(Variant variant, const Lattice& lattice, const Schedule& schedule,
                              const DeviceInfo& device) {
  const int bytes = real_bytes(lattice.precision);
  const int most_registers =
      runtime::registers_per_thread(device, schedule.threads, schedule.resident);
  const int64_t most_bytes =
      std::min(device.local_bytes_per_group, device.local_bytes_per_unit / schedule.resident -
                                                 (device.backend == Backend::cuda ? 1024 : 0));
  for (variant.cells = std::min(schedule.cells, 16 / bytes); variant.cells > 0;
       variant.cells /= 2) {
    for (const bool holds : {true, false}) {
      variant.holds = holds;
      if (registers(lattice, schedule, variant) <= most_registers &&
          int64_t{SharedLayout(lattice, schedule, variant).size} * bytes <= most_bytes)
        return variant;
    }
  }
  return std::nullopt;
}

}  // namespace undula::fdtd::gpu

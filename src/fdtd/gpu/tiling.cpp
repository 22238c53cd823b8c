#include "fdtd/gpu/tiling.hpp"

#include <bit>
#include <cmath>
#include <map>

namespace undula::fdtd::gpu {
namespace {

constexpr int64_t kSectorBytes = 32;

// A box whose cells all feel the same stores within a pass, and how it is cut along x and y.
struct Region {
  Cells cells;
  Variant variant;
  int64_t width = 0;
  std::vector<int64_t> y_cuts{};
};

class Tiler {
 public:
  Tiler(const Lattice& lattice, const Schedule& schedule, const DeviceInfo& device)
      : lattice_(lattice),
        schedule_(schedule),
        device_(device),
        bytes_(real_bytes(lattice.precision)),
        sector_(kSectorBytes / bytes_) {
    for (const int store : {2, 1, 0, kPoleStore}) {
      for (const Cells& zone : lattice.zones(store)) {
        Cells reach = zone.grown(schedule.steps).within(lattice.all());
        reach.low[0] = reach.low[0] / sector_ * sector_;
        reach.high[0] = round_up(reach.high[0], sector_);
        zones_.emplace_back(store, reach);
      }
    }
  }

  std::optional<Tiling> run(int64_t slab_depth) {
    std::vector<std::vector<Region>> slabs;
    for (int64_t z = 0; z < lattice_.size[2]; z += slab_depth) {
      std::vector<Region>& regions = slabs.emplace_back();
      split(lattice_.all().along(2, z, std::min(z + slab_depth, lattice_.size[2])), regions);
      for (Region& region : regions) {
        const auto variant = fitted(region.variant, lattice_, schedule_, device_);
        if (!variant) return std::nullopt;
        region.variant = *variant;
        if (!choose_shape(region)) return std::nullopt;
      }
    }
    Tiling tiling;
    for (std::vector<Region>& regions : slabs) {
      const auto [seconds, depth] = choose_depth(regions);
      tiling.seconds += seconds;
      tiling.depth = depth;
      tiling.slabs.push_back(records(regions, depth, tiling));
    }
    return tiling;
  }

 private:
  void split(const Cells& cells, std::vector<Region>& regions) const {
    Variant variant{.mixed = true};
    for (const auto& [store, zone] : zones_) {
      const Cells common = cells.within(zone);
      if (common.count() == 0) continue;
      for (int axis = 2; axis >= 0; --axis) {
        for (const int64_t cut : {common.low[axis], common.high[axis]}) {
          if (cut == cells.low[axis] || cut == cells.high[axis]) continue;
          split(cells.along(axis, cells.low[axis], cut), regions);
          return split(cells.along(axis, cut, cells.high[axis]), regions);
        }
      }
      if (store == kPoleStore) {
        variant.poles = true;
      } else {
        variant.absorbers |= 1 << store;
      }
    }
    // Edges and corners are few, and share a variant to shorten the kernel.
    for (int axis = 0; axis < 3 && std::popcount(static_cast<unsigned>(variant.absorbers)) > 1;
         ++axis) {
      if (!lattice_.zones(axis).empty()) variant.absorbers |= 1 << axis;
    }
    regions.push_back({cells, variant});
  }

  Cells loaded(const Cells& written, int cells) const {
    Cells reach = written.grown(schedule_.steps).within(lattice_.all());
    reach.low[0] = reach.low[0] / cells * cells;
    reach.high[0] = round_up(reach.high[0], cells);
    return reach;
  }

  // A round's instructions partly overlap its share of the memory's traffic, which the level 2
  // cache relieves of most of the overlap. The nanoseconds are fitted to an H100.
  double tile_seconds(const Cells& written, const Variant& variant) const {
    constexpr double kOwnWord = 0.354;
    constexpr double kOverlapWord = 0.02;
    constexpr double kThreadStep = 0.117;
    constexpr double kWordStep = 0.0475;
    constexpr double kPoleStep = 1.2;
    constexpr double kBarrier = 188;
    const Cells reach = loaded(written, variant.cells);
    const double words = (6 + variant.stored_numbers(lattice_)) * bytes_ / 4.0;
    const auto own = static_cast<double>(written.extent(0) * written.extent(1));
    const auto overlap = static_cast<double>((reach.extent(0) + sector_) * reach.extent(1)) - own;
    const double memory = words * (kOwnWord * own + kOverlapWord * overlap);
    const double work =
        schedule_.steps * schedule_.threads *
        (kThreadStep + (kWordStep * words + (variant.poles ? kPoleStep : 0)) * variant.cells);
    const auto planes = static_cast<double>(written.extent(2));
    const auto rounds = static_cast<double>(written.high[2] - reach.low[2] + schedule_.steps - 1);
    return 1e-9 *
           (schedule_.resident *
                std::hypot(rounds * work + 0.75 * (rounds - planes) * memory, planes * memory) +
            kBarrier * rounds * schedule_.steps);
  }

  // Rows are shared out evenly among as few tiles as hold them.
  std::vector<int64_t> cuts_along_y(const Cells& cells, int64_t rows) const {
    const auto cuts_with = [&](int64_t most) {
      std::vector<int64_t> cuts{cells.low[1]};
      while (cuts.back() < cells.high[1]) {
        const int64_t end = std::max<int64_t>(0, cuts.back() - schedule_.steps) + most;
        const int64_t next =
            std::min(cells.high[1], end >= lattice_.size[1] ? end : end - schedule_.steps);
        if (next <= cuts.back()) return std::vector<int64_t>();
        cuts.push_back(next);
      }
      return cuts;
    };
    auto cuts = cuts_with(rows);
    while (!cuts.empty() && --rows > 0 && cuts_with(rows).size() == cuts.size())
      cuts = cuts_with(rows);
    return cuts;
  }

  // Those of one layer, with the region's own planes.
  static std::vector<Cells> columns(const Region& region) {
    std::vector<Cells> all;
    const Cells& cells = region.cells;
    for (size_t j = 0; j + 1 < region.y_cuts.size(); ++j) {
      for (int64_t x = cells.low[0]; x < cells.high[0]; x += region.width) {
        all.push_back(cells.along(0, x, std::min(x + region.width, cells.high[0]))
                          .along(1, region.y_cuts[j], region.y_cuts[j + 1]));
      }
    }
    return all;
  }

  bool choose_shape(Region& region) const {
    const int cells = region.variant.cells;
    double least = 0;
    Region trial = region;
    const int64_t whole = region.cells.extent(0);
    for (int64_t count = ceil_div(whole, schedule_.threads * cells); trial.width != sector_;
         ++count) {
      if (std::exchange(trial.width, round_up(ceil_div(whole, count), sector_)) == trial.width)
        continue;
      if (schedule_.width > 0 && trial.width > schedule_.width) continue;
      int64_t widest = 0;
      for (int64_t x = region.cells.low[0]; x < region.cells.high[0]; x += trial.width) {
        const Cells part =
            region.cells.along(0, x, std::min(x + trial.width, region.cells.high[0]));
        widest = std::max(widest, loaded(part, cells).extent(0) / cells);
      }
      trial.y_cuts = cuts_along_y(region.cells, schedule_.threads / widest);
      if (trial.y_cuts.empty()) continue;
      double seconds = 0;
      for (const Cells& column : columns(trial)) seconds += tile_seconds(column, region.variant);
      if (least == 0 || seconds < least) {
        least = seconds;
        region = trial;
      }
      if (seconds > 2 * least || schedule_.width > 0) break;
    }
    return least > 0;
  }

  // Tiles with stores are shorter, to fill the gaps at the end of a pass.
  std::vector<Cells> tiles(const Region& region, int64_t depth) const {
    if (region.variant.uses(2)) depth = std::min(depth, kMostDepth / 3);
    if (region.variant.stored_numbers(lattice_) > 0)
      depth = std::min(depth, std::max<int64_t>(depth / 3, 24));
    const std::vector<Cells> layer = columns(region);
    std::vector<Cells> all;
    for (int64_t z = region.cells.low[2]; z < region.cells.high[2]; z = all.back().high[2]) {
      const int64_t left = region.cells.high[2] - z;
      const bool tapers = schedule_.taper > 0 && left >= 2 * schedule_.taper;
      const int64_t planes = tapers ? std::min(depth, left / 2) : left / ceil_div(left, depth);
      for (const Cells& column : layer) all.push_back(column.along(2, z, z + planes));
    }
    return all;
  }

  // Puts the regions with the longest tiles first, and gives the time of a pass.
  double arrange(std::vector<Region>& regions, int64_t depth) const {
    constexpr double kLaunchSeconds = 3e-6;
    std::multimap<double, Region, std::greater<>> sorted;
    double total = 0;
    for (const Region& region : regions) {
      double longest = 0;
      for (const Cells& one : tiles(region, depth)) {
        const double seconds = tile_seconds(one, region.variant);
        total += seconds;
        longest = std::max(longest, seconds);
      }
      sorted.emplace(longest, region);
    }
    std::ranges::transform(sorted, regions.begin(), [](const auto& entry) { return entry.second; });
    const double longest = sorted.begin()->first;
    return std::max(longest, total * lattice_.copies / (device_.units * schedule_.resident) +
                                 0.35 * longest) +
           kLaunchSeconds;
  }

  std::pair<double, int64_t> choose_depth(std::vector<Region>& regions) const {
    std::pair<double, int64_t> best{std::numeric_limits<double>::infinity(), schedule_.depth};
    int64_t planes = 0;
    for (const Region& region : regions) planes = std::max(planes, region.cells.extent(2));
    for (int64_t layers = ceil_div(planes, kMostDepth); schedule_.depth == 0 && layers <= planes;
         layers += 1 + layers / 8) {
      const int64_t depth = ceil_div(planes, layers);
      const double seconds = arrange(regions, depth);
      if (seconds > 1.5 * best.first) break;
      best = std::min(best, {seconds, depth});
    }
    return {arrange(regions, best.second), best.second};
  }

  std::vector<TileRecord> records(const std::vector<Region>& regions, int64_t depth,
                                  Tiling& tiling) const {
    std::vector<TileRecord> all;
    for (const Region& region : regions) {
      for (const Cells& written : tiles(region, depth)) {
        const Cells reach = loaded(written, region.variant.cells);
        const Summary summary = lattice_.summarize(written.grown(schedule_.steps));
        const auto word = [](int64_t number) { return static_cast<std::uint32_t>(number); };
        all.push_back({word(variant_number(region.variant, summary, tiling.variants)),
                       summary.row.value_or(0), word(reach.extent(0) / region.variant.cells),
                       word(reach.extent(1)), word(reach.low[0]), word(reach.low[1]),
                       word(written.low[2]), word(written.high[2]), word(written.low[0]),
                       word(written.high[0]), word(written.low[1]), word(written.high[1])});
        if (written.count() > Cells{{}, tiling.usual_tile}.count())
          tiling.usual_tile = {written.extent(0), written.extent(1), written.extent(2)};
      }
    }
    return all;
  }

  // Tiles of one kind share a variant that can do what any of them needs. Only those without
  // stores, which are most, have others for one material and for no sites.
  int64_t variant_number(Variant wanted, const Summary& summary,
                         std::vector<Variant>& variants) const {
    wanted.sites = summary.has_sites;
    wanted.mixed = !summary.row || wanted.sites || wanted.poles;
    const bool is_bare = wanted.stored_numbers(lattice_) == 0;
    auto found = std::ranges::find_if(variants, [&](const Variant& known) {
      return known.absorbers == wanted.absorbers && known.poles == wanted.poles &&
             (!is_bare || (known.mixed == wanted.mixed && known.sites == wanted.sites));
    });
    if (found == variants.end()) found = variants.insert(found, wanted);
    found->mixed |= wanted.mixed;
    found->sites |= wanted.sites;
    return found - variants.begin();
  }

  const Lattice& lattice_;
  const Schedule& schedule_;
  const DeviceInfo& device_;
  int bytes_;
  int64_t sector_;  // In cells.
  std::vector<std::pair<int, Cells>> zones_;
};

}  // namespace

std::optional<Tiling> tile(const Lattice& lattice, const Schedule& schedule,
                           const DeviceInfo& device, int64_t slab_depth) {
  return Tiler(lattice, schedule, device).run(slab_depth);
}

}  // namespace undula::fdtd::gpu

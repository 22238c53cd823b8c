#include "fft/gpu/shared_layout.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace undula::fft::gpu {
namespace {

constexpr int kBankRowBytes = 128;
constexpr int kItemsTried = 128;

// The threads whose accesses make up one row of banks are served together.
double conflicts(const Tile& tile, const Stage& stage, const std::vector<int>& strides, int banks) {
  const int items = std::min(tile.items(stage), kItemsTried);
  std::vector<int> digits(stage.order.size());
  int address = 0;
  int passes = 0;
  for (int first = 0; first < items; first += banks) {
    std::array<int, 32> hits{};
    int worst = 0;
    for (int item = first; item < std::min(first + banks, items); ++item) {
      worst = std::max(worst, ++hits[address & (banks - 1)]);
      for (size_t i = 0; i < digits.size(); ++i) {
        address += strides[stage.order[i]];
        if (++digits[i] < tile.counted_size(stage, stage.order[i])) break;
        address -= std::exchange(digits[i], 0) * strides[stage.order[i]];
      }
    }
    passes += worst;
  }
  return passes / static_cast<double>(ceil_div(items, banks)) - 1;
}

}  // namespace

SharedLayout choose_layout(const Tile& tile, const Stage& writer, const Stage& reader,
                           int element_bytes, int capacity) {
  const int banks = kBankRowBytes / element_bytes;
  const bool remote = writer.spread != reader.spread;
  const auto lay_out = [&](const std::vector<int>& order, const std::vector<int>& pads) {
    SharedLayout layout{std::vector<int>(tile.digits.size()), 1};
    for (size_t i = 0; i < order.size(); ++i) {
      layout.strides[order[i]] = layout.size + pads[i];
      layout.size += (layout.size + pads[i]) * (tile.local_size(reader, order[i]) - 1);
    }
    layout.conflicts = conflicts(tile, writer, layout.strides, banks) +
                       conflicts(tile, reader, layout.strides, banks);
    return layout;
  };
  const auto is_better = [&](const SharedLayout& a, const SharedLayout& b) {
    return a.size <= capacity && std::pair{a.conflicts, a.size} < std::pair{b.conflicts, b.size};
  };

  // A layout in one side's order suits that side. Padding is then tried for the other side, one
  // digit at a time. Writes to another group travel in packets, and must stay in order.
  std::optional<SharedLayout> best;
  // In the order of frequency, a mirror image is found by a subtraction.
  const bool untangles = reader.action == Action::untangle;
  for (const Stage* side : {untangles ? &reader : &writer, untangles ? &writer : &reader}) {
    if (best && (remote || best->conflicts == 0)) break;
    std::vector<int> order = side->order;
    if (side->line != kNoDigit) order.push_back(side->line);
    std::vector<int> pads(order.size());
    SharedLayout current = lay_out(order, pads);
    for (size_t round = 0; round < 2 && current.conflicts > 0; ++round) {
      const std::vector<int> start = pads;
      for (size_t i = order.size(); i-- > 1;) {
        std::vector<int> trial = start;
        for (trial[i] = 1; trial[i] < banks && current.conflicts > 0; ++trial[i]) {
          const SharedLayout layout = lay_out(order, trial);
          if (!is_better(layout, current)) continue;
          current = layout;
          pads = trial;
        }
      }
    }
    if (!best || is_better(current, *best)) best = current;
  }
  return *best;
}

}  // namespace undula::fft::gpu

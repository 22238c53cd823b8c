#include "fdtd/lattice.hpp"

#include <cstring>
#include <mutex>

#include "runtime/cpu/threads.hpp"

namespace undula::fdtd {
namespace {

constexpr int64_t kBrick = 8;

void merge(Summary& whole, const Summary& part) {
  if (whole.row != part.row) whole.row.reset();
  whole.has_sites |= part.has_sites;
  whole.has_poles |= part.has_poles;
}

using Run = std::array<int64_t, 2>;

// At most three runs that cover all that is present, with the widest gaps between them.
std::vector<Run> runs_of(const std::vector<char>& present) {
  std::vector<Run> runs;
  for (int64_t i = 0; i < std::ssize(present); ++i) {
    if (present[i] == 0) continue;
    if (runs.empty() || runs.back()[1] < i) runs.push_back({i, i});
    ++runs.back()[1];
  }
  for (int64_t gap = 1; runs.size() > 3; gap *= 2) {
    std::vector<Run> joined{runs.front()};
    for (const Run& run : runs) {
      if (run[0] > joined.back()[1] + gap) joined.push_back(run);
      joined.back()[1] = run[1];
    }
    runs = joined;
  }
  return runs;
}

}  // namespace

// Long rows fill whole lines of a GPU's cache. Components a multiple of 1 KiB apart would share too
// few sets of a CPU's.
int64_t pitch_for(int64_t cells) {
  const int64_t unit = cells < 300 ? kChunk : 2 * kChunk;
  const int64_t pitch = round_up(cells + 1, unit);
  return pitch % 256 == 0 ? pitch + unit : pitch;
}

Lattice::Lattice(Precision precision, const Index3& size, int copies)
    : precision(precision),
      size(size),
      copies(copies),
      pitch(pitch_for(size[0])),
      line_stride(round_up(std::max({pitch, size[1], size[2]}), kChunk) + 2 * kLineMargin),
      lines(line_number(3, 0, 0) * line_stride),
      maps(map_number(kStores, 0) * line_stride, -1),
      brick_counts_{ceil_div(size[0], kBrick), ceil_div(size[1], kBrick),
                    ceil_div(size[2], kBrick)} {}

bool Lattice::has_poles(int64_t row) const {
  const auto first = table.begin() + row * physics.row_width() + physics.first_pole_slot();
  return std::any_of(first, first + 2 * physics.pole_states(), [](double c) { return c != 0; });
}

void Lattice::assign_rows(std::span<const std::uint32_t> of_cells, int threads, Ranks& ranks) {
  row_bits = rows <= 1 << 8 ? 8 : rows <= 1 << 16 ? 16 : 32;
  packed_rows_.resize(of_cells.size() * row_bits / 8);
  bricks_.resize(Cells{{}, brick_counts_}.count());
  std::vector<char> dispersive(rows);
  for (int64_t row = 0; row < rows; ++row) dispersive[row] = has_poles(row) ? 1 : 0;
  const auto presence = [&](char value) {
    return Presence{std::vector(size[0], value), std::vector(size[1], value),
                    std::vector(size[2], value)};
  };
  Presence with_poles = presence(0);
  std::mutex mutex;
  const auto pack = [&]<class Row>(Row /*type*/, int64_t first, int64_t last) {
    Presence own = presence(0);
    for (int64_t strip = first; strip < last; ++strip) {
      const int64_t y = strip % brick_counts_[1] * kBrick;
      const int64_t z = strip / brick_counts_[1] * kBrick;
      Summary* const bricks = &bricks_[strip * brick_counts_[0]];
      for (int64_t b = 0; b < brick_counts_[0]; ++b)
        bricks[b].row = of_cells[cell_number({b * kBrick, y, z})];
      all().within({{0, y, z}, {1, y + kBrick, z + kBrick}}).for_each([&](const Index3& start) {
        const std::uint32_t* const from = &of_cells[cell_number(start)];
        std::copy_n(from, size[0],
                    reinterpret_cast<Row*>(packed_rows_.data()) + cell_number(start));
        for (int64_t x = 0; x < size[0]; ++x) {
          merge(bricks[x / kBrick], {from[x], from[x] >= first_site, dispersive[from[x]] != 0});
          if (dispersive[from[x]] != 0) own[0][x] = own[1][start[1]] = own[2][start[2]] = 1;
        }
      });
    }
    const std::lock_guard lock(mutex);
    for (int a = 0; a < 3; ++a)
      std::ranges::transform(own[a], with_poles[a], with_poles[a].begin(), std::bit_or());
  };
  runtime::share_out(brick_counts_[1] * brick_counts_[2], threads, threads,
                     [&](int64_t first, int64_t last, int /*thread*/) {
                       if (row_bits == 8) return pack(std::uint8_t(), first, last);
                       if (row_bits == 16) return pack(std::uint16_t(), first, last);
                       pack(std::uint32_t(), first, last);
                     });
  for (int axis = 0; axis < 3; ++axis) {
    Presence present = presence(1);
    for (int64_t i = 0; i < size[axis]; ++i) {
      const bool absorbs =
          line(axis, kElectric, kPsiGain, i) != 0 || line(axis, kMagnetic, kPsiGain, i) != 0;
      present[axis][i] = absorbs ? 1 : 0;
    }
    lay_out(axis, present);
  }
  for (const int axis : {0, 1}) {
    std::vector<double> anywhere(with_poles[axis].begin(), with_poles[axis].end());
    ranks.reduce(anywhere, Ranks::Reduction::most);
    with_poles[axis].assign(anywhere.begin(), anywhere.end());
  }
  lay_out(kPoleStore, with_poles);
  std::erase_if(zones_[kPoleStore], [&](const Cells& zone) { return !summarize(zone).has_poles; });
}

void Lattice::lay_out(int store, Presence present) {
  for (const Run& z : runs_of(present[2])) {
    for (const Run& y : runs_of(present[1])) {
      for (const Run& x : runs_of(present[0]))
        zones_[store].push_back({{x[0], y[0], z[0]}, {x[1], y[1], z[1]}});
    }
  }
  if (zones_[store].empty()) return;
  int64_t stride = int64_t{components(store)} * kChunk;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t unit = axis == 0 ? kChunk : 1;
    int64_t offset = 0;
    for (int64_t i = 0; i < size[axis]; i += unit) {
      const auto first = present[axis].begin() + i;
      if (std::count(first, first + std::min(unit, size[axis] - i), 1) == 0) continue;
      for (int64_t k = 0; k < unit; ++k) {
        maps[map_number(store, axis) * line_stride + kLineMargin + i + k] =
            offset + k + (axis == 2 ? memory_size : 0);
      }
      offset += stride;
    }
    stride = offset;
    if (axis == 0) store_row_sizes[store] = stride;
    if (axis == 1) store_plane_sizes[store] = stride;
  }
  memory_size += stride;
}

std::uint32_t Lattice::row(int64_t cell) const {
  std::uint32_t row = 0;
  std::memcpy(&row, &packed_rows_[cell * row_bits / 8], row_bits / 8);
  return row;
}

Summary Lattice::summarize(const Cells& cells) const {
  Cells bricks = cells.within(all());
  for (int a = 0; a < 3; ++a) {
    bricks.low[a] /= kBrick;
    bricks.high[a] = ceil_div(bricks.high[a], kBrick);
  }
  const auto brick = [&](const Index3& at) -> const Summary& {
    return bricks_[(at[2] * brick_counts_[1] + at[1]) * brick_counts_[0] + at[0]];
  };
  Summary whole = brick(bricks.low);
  bricks.for_each([&](const Index3& at) { merge(whole, brick(at)); });
  return whole;
}

}  // namespace undula::fdtd

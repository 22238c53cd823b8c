#include "fdtd/slab.hpp"

namespace undula::fdtd {
namespace {

// Where each rank's planes start. Those in an absorber take longer.
std::vector<int64_t> cuts_of(const Axis& axis, int ranks, int64_t least) {
  std::vector<double> work{0};
  for (int64_t i = 0; i < axis.indices(); ++i)
    work.push_back(work.back() + (axis.is_in_absorber(axis.position(i, true)) ? 1.3 : 1));
  std::vector<int64_t> cuts{0};
  for (int rank = 1; rank < ranks; ++rank) {
    const int64_t even =
        std::ranges::lower_bound(work, work.back() * rank / ranks - 0.5) - work.begin();
    cuts.push_back(std::clamp(even, cuts.back() + least, axis.indices() - (ranks - rank) * least));
  }
  cuts.push_back(axis.indices());
  return cuts;
}

int64_t stride_along(int axis, const Index3& counts, int64_t width) {
  return width * (axis > 0 ? counts[0] : 1) * (axis > 1 ? counts[1] : 1);
}

}  // namespace

Slab::Slab(const Grid& grid, Ranks& ranks, bool is_on_gpu, int steps_per_pass)
    : ranks(ranks),
      axis((grid.rotation + 2) % 3),
      end_owned(grid.axes[axis].stored()),
      end(end_owned),
      ghosts_(grid.axes[axis].ghosts) {
  for (const Axis& own : grid.axes) {
    if (own.is_periodic() && grid.is_complex())
      beat = beat > 0 ? std::min(beat, own.ghosts) : own.ghosts;
  }
  if (!is_shared()) return;
  const Axis& along = grid.axes[axis];
  const int64_t each = along.indices() / ranks.size;
  const int64_t least = std::max({int64_t{1}, ghosts_, beat});
  require(
      each >= least, "the mesh has {} planes along {}, which is enough for {} ranks and not for {}",
      along.indices(), kAxisNames[axis], std::max<int64_t>(1, along.indices() / least), ranks.size);
  // A deeper halo saves passes over memory, and is more to step.
  const int64_t wanted = steps_per_pass > 0                    ? steps_per_pass
                         : !ranks.any(!is_on_gpu) || each < 24 ? 3
                         : each < 64                           ? 4
                                                               : 6;
  steps = beat > 0 ? beat : std::min({wanted, each, along.is_periodic() ? ghosts_ : wanted});
  const std::vector<int64_t> cuts = cuts_of(along, ranks.size, std::max(steps, least));
  const std::array is_end{ranks.rank == 0, ranks.rank + 1 == ranks.size};
  for (const int side : {0, 1}) {
    if (is_end[side] && !along.is_periodic()) continue;
    neighbours[side] = (ranks.rank + ranks.size + 2 * side - 1) % ranks.size;
    lent[side] = is_end[side] ? ghosts_ : steps;
  }
  first_owned = cuts[ranks.rank] + ghosts_;
  end_owned = cuts[ranks.rank + 1] + ghosts_;
  first = first_owned - lent[0];
  end = end_owned + lent[1];
}

std::vector<double> joined(const Slab& slab, const Index3& counts, int64_t width,
                           std::vector<double> own) {
  if (!slab.is_shared()) return own;
  const auto parts = slab.ranks.gathered(std::move(own));
  size_t size = 0;
  for (const auto& part : parts) size += part.size();
  std::vector<double> whole;
  whole.reserve(size);
  const size_t lines =
      size == 0 ? 0 : size / (stride_along(slab.axis, counts, width) * counts[slab.axis]);
  for (size_t line = 0; line < lines; ++line) {
    for (const auto& part : parts)
      whole.insert(whole.end(), part.data() + part.size() / lines * line,
                   part.data() + part.size() / lines * (line + 1));
  }
  return whole;
}

std::vector<double> run_of(const Slab& slab, const Index3& counts, int64_t width, const Cells& own,
                           std::span<const double> whole) {
  const int64_t stride = stride_along(slab.axis, counts, width);
  std::vector<double> run;
  for (; !whole.empty(); whole = whole.subspan(stride * counts[slab.axis])) {
    const std::span part =
        whole.subspan(stride * own.low[slab.axis], stride * own.extent(slab.axis));
    run.append_range(part);
  }
  return run;
}

}  // namespace undula::fdtd

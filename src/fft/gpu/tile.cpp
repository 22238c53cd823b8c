#include "fft/gpu/tile.hpp"

#include <algorithm>

namespace undula::fft::gpu {
namespace {

int64_t pitch(const Digit& digit, const Port& port, Domain domain) {
  return port.pitch(digit.dimension) * digit.weight(domain);
}

// Whether rows that whole tiles do not fill follow one another in memory, kept apart by a hook.
bool runs_on(const Problem& problem, size_t d, int lanes) {
  const int64_t size = problem.dimensions[d].size;
  const auto follows = [&](const Port& port) {
    return port.address.steps[d - 1] == size * port.address.steps[d];
  };
  return d > 0 && size % lanes != 0 && !problem.dimensions[d - 1].transformed &&
         !problem.dimensions[d - 1].counts_chunks && !problem.in.start && follows(problem.in) &&
         follows(problem.out);
}

// Lanes go to the batch dimensions whose points lie closest together.
void add_lanes(Tile& tile, const Problem& problem, int lanes) {
  std::vector<size_t> batch;
  for (size_t d = 0; d < problem.rank(); ++d) {
    if (!problem.dimensions[d].transformed && !problem.dimensions[d].counts_chunks)
      batch.push_back(d);
  }
  const auto closeness = [&](size_t d) {
    return std::pair{std::min(problem.in.pitch(d), problem.out.pitch(d)), problem.in.pitch(d)};
  };
  std::sort(batch.begin(), batch.end(),
            [&](size_t a, size_t b) { return closeness(a) < closeness(b); });
  for (const size_t d : batch) {
    const auto extent = static_cast<int>(std::min<int64_t>(lanes, problem.dimensions[d].size));
    if (extent == 1) break;
    tile.digits.push_back({d, extent});
    tile.extents[d] = extent;
    if (d == batch.front() && extent == lanes && runs_on(problem, d, lanes)) tile.joined = d - 1;
    lanes /= extent;
  }
}

// The slowest in memory of the digits [first, last) that the cluster divides.
int digit_to_spread(const Tile& tile, int first, int last, const Port& port, Domain domain,
                    int taken = kNoDigit) {
  int found = kNoDigit;
  for (int i = first; i < last; ++i) {
    if (tile.digits[i].size % tile.cluster != 0 || i == taken) continue;
    if (found == kNoDigit ||
        pitch(tile.digits[i], port, domain) > pitch(tile.digits[found], port, domain)) {
      found = i;
    }
  }
  return found;
}

}  // namespace

std::optional<Tile> Tile::make(const Problem& problem, const Schedule& schedule) {
  Tile tile{.digits = {},
            .stages = {},
            .extents = std::vector<int64_t>(problem.rank(), 1),
            .cluster = schedule.cluster};
  for (const auto& [d, radix] : schedule.butterflies) {
    const int64_t done = tile.extents[d];
    tile.digits.push_back({d, radix, problem.dimensions[d].size / done / radix, done});
    tile.extents[d] *= radix;
  }
  add_lanes(tile, problem, schedule.lanes);
  for (const Digit& digit : tile.digits) tile.points *= digit.size;
  tile.points /= tile.cluster;

  const int count = static_cast<int>(schedule.butterflies.size());
  int halved = kNoDigit;
  for (int i = 0; problem.tangles_on_store() && i < count; ++i) {
    if (problem.tangle->runs_along(tile.digits[i].dimension)) halved = i;
  }
  int early = kNoDigit;
  int late = kNoDigit;
  if (tile.cluster > 1) {
    early = digit_to_spread(tile, schedule.turn, count, problem.in, Domain::time);
    late = digit_to_spread(tile, 0, schedule.turn, problem.out, Domain::frequency, halved);
    if (early == kNoDigit || late == kNoDigit) return std::nullopt;
  }
  if (schedule.stage_in || count == 0) tile.stages.push_back({});
  const auto add_stage = [&](Action action, int line) {
    tile.stages.push_back({action, line, line < schedule.turn ? early : late});
  };
  for (int i = 0; i < count; ++i) {
    add_stage(problem.filter && i == count - 1 ? Action::filter : Action::forward, i);
  }
  for (int i = count - 2; problem.filter && i >= 0; --i) add_stage(Action::backward, i);
  if (schedule.stage_out)
    tile.stages.push_back(
        {halved == kNoDigit ? Action::copy : Action::untangle, kNoDigit, late, halved});

  // Neighbouring threads touch neighbouring memory: the input's, the output's or the filter's.
  const std::optional<Port> operand = spectrum_operand(problem);
  for (Stage& stage : tile.stages) {
    const bool loads = &stage == &tile.stages.front();
    const bool stores =
        !loads && (&stage == &tile.stages.back() || (&stage + 1)->action == Action::untangle);
    const bool filters = !loads && stage.action == Action::filter;
    const Port& port = stores ? problem.out : filters && operand ? *operand : problem.in;
    const Domain domain = stores    ? problem.output_domain()
                          : filters ? Domain::frequency
                                    : Domain::time;
    stage.order.reserve(tile.digits.size());
    for (int i = 0; i < std::ssize(tile.digits); ++i) {
      if (i != stage.line) stage.order.push_back(i);
    }
    std::sort(stage.order.begin(), stage.order.end(), [&](int a, int b) {
      // What all transforms share has no pitch between them, and they still come last.
      const auto key = [&](int i) {
        return std::pair{static_cast<uint64_t>(pitch(tile.digits[i], port, domain) - 1), i};
      };
      return key(a) < key(b);
    });
  }
  return tile;
}

int64_t Tile::run(const Stage& stage, const Port& port, Domain domain, bool with_line) const {
  if (port.permutation && stage.line != kNoDigit) {
    // Only lanes that the permutation leaves alone can still be neighbours.
    const bool has_lanes =
        !stage.order.empty() &&
        port.address.steps[digits[stage.order.front()].dimension] == adjacent(port);
    return has_lanes ? digits[stage.order.front()].size : 1;
  }
  int64_t length = 1;
  int64_t unit = adjacent(port);
  const auto extend = [&](int digit) {
    // A fold comes back through the gaps that it left on its way out.
    const int64_t distance = pitch(digits[digit], port, domain);
    if (length == 1 && port.fold && distance > 0 && distance <= 4) unit = distance;
    if (distance != unit * length) return false;
    length *= local_size(stage, digit);
    return true;
  };
  with_line = with_line && stage.line != kNoDigit;
  for (const int digit : stage.order) {
    if (with_line) extend(stage.line);
    if (!extend(digit)) return length;
  }
  if (with_line) extend(stage.line);
  return length;
}

int64_t Tile::span(const Problem& problem, size_t dimension) const {
  if (dimension == joined) return 1;
  return problem.dimensions[dimension].size *
         (joined && dimension == *joined + 1 ? problem.dimensions[*joined].size : 1);
}

int64_t Tile::count(const Problem& problem) const {
  int64_t tiles = 1;
  for (size_t d = 0; d < problem.rank(); ++d) tiles *= ceil_div(span(problem, d), extents[d]);
  return tiles;
}

std::optional<Port> spectrum_operand(const Problem& problem) {
  if (!problem.filter || !problem.filter->taps.factors.operand) return std::nullopt;
  return problem.filter->taps.of_operand();
}

int64_t adjacent(const Port& port) { return port.parts() == 2 && port.address.part == 1 ? 2 : 1; }

bool can_stage(const Problem& problem, const Port& port) {
  return !port.permutation || port.permutation->prime == problem.length() + 1;
}

}  // namespace undula::fft::gpu

#pragma once

#include <optional>

#include "fft/gpu/schedule.hpp"

// A tile seen as an array whose coordinates are digits: one for each set of butterflies, and one
// for each batch dimension that it spans. A butterfly turns its digit from time into frequency.
// Nothing is ever reordered: a stage only chooses which digits count its threads. That is
// Stockham's self-sorting, and it gives transposes and any rank for free.
namespace undula::fft::gpu {

inline constexpr int kNoDigit = -1;

struct Digit {
  size_t dimension;
  int size;
  int64_t time_weight = 1;
  int64_t frequency_weight = 1;

  int64_t weight(Domain domain) const {
    return domain == Domain::time ? time_weight : frequency_weight;
  }
};

// A filter stage also goes there and back. An item that untangles is a point from the lower half of
// the spectrum and its mirror image.
enum class Action { copy, forward, filter, backward, untangle };

// Work is cut into items, each a line of points along one digit, held by one thread.
struct Stage {
  Action action = Action::copy;
  int line = kNoDigit;
  int spread = kNoDigit;     // The digit whose values are shared out among the cluster's groups.
  int halved = kNoDigit;     // The digit of which only the lower half counts items.
  std::vector<int> order{};  // The digits that count the items, fastest first.
};

struct Tile {
  std::vector<Digit> digits;
  std::vector<Stage> stages;
  std::vector<int64_t> extents;  // Of each dimension.
  // A batch dimension that the next one's lanes run on into, as they do in memory, if there is one.
  std::optional<size_t> joined{};
  int cluster = 1;
  int points = 1;  // That one group holds.

  // Nothing, if the digits cannot be shared out evenly among the cluster.
  static std::optional<Tile> make(const Problem& problem, const Schedule& schedule);

  int radix(const Stage& stage) const {
    return stage.line == kNoDigit ? 1 : digits[stage.line].size;
  }
  int points_per_item(const Stage& stage) const {
    return stage.action == Action::untangle ? 2 : radix(stage);
  }
  int items(const Stage& stage) const {
    const int half = stage.halved;
    return half == kNoDigit ? points / radix(stage)
                            : points / digits[half].size * counted_size(stage, half);
  }
  int counted_size(const Stage& stage, int digit) const {
    return digit == stage.halved ? (digits[digit].size + 1) / 2 : local_size(stage, digit);
  }
  // How many values of a digit one group sees.
  int local_size(const Stage& stage, int digit) const {
    return digits[digit].size / (digit == stage.spread ? cluster : 1);
  }
  // How many points that lie side by side in memory a stage's neighbouring items cover.
  int64_t run(const Stage& stage, const Port& port, Domain domain, bool with_line) const;
  // The size of a dimension as tiles see it.
  int64_t span(const Problem& problem, size_t dimension) const;
  int64_t count(const Problem& problem) const;
};

// The caller's spectrum, which unlike a table is not laid out to suit the pass.
std::optional<Port> spectrum_operand(const Problem& problem);

// The pitch of points that lie side by side in a port.
int64_t adjacent(const Port& port);

// Whether staging can undo a port's permutation, which takes a tile that holds all of it.
bool can_stage(const Problem& problem, const Port& port);

}  // namespace undula::fft::gpu

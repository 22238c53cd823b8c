#include "distributed/route.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::distributed {
namespace {

using fft::Kind;

Box whole(const Sizes& shape) { return {Sizes(shape.size()), shape}; }

Sizes halved(Sizes shape) {
  shape.back() = shape.back() / 2 + 1;
  return shape;
}

int64_t root_factor(int64_t n) {
  const Sizes all = divisors(n);
  return all[(all.size() - 1) / 2];
}

Boxes split(const Sizes& shape, const std::vector<int>& axes, int ranks) {
  const int64_t second = axes.size() == 2 ? root_factor(ranks) : 1;
  Boxes boxes;
  for (int rank = 0; rank < ranks; ++rank)
    boxes.push_back(part_of(part_of(whole(shape), axes.front(), rank / second, ranks / second),
                            axes.back(), rank % second, second));
  return boxes;
}

void check_cover(const Boxes& boxes, const Sizes& shape, const char* name) {
  int64_t count = 0;
  for (size_t rank = 0; rank < boxes.size(); ++rank) {
    const Box& box = boxes[rank];
    require(count_of(box) == 0 || common(box, whole(shape)) == box,
            "the {} box of rank {}, from ({}) to ({}), reaches outside the shape ({})", name, rank,
            fmt::join(box.low, ", "), fmt::join(box.high, ", "), fmt::join(shape, ", "));
    for (size_t other = 0; other < rank; ++other)
      require(count_of(common(box, boxes[other])) == 0, "the {} boxes of ranks {} and {} overlap",
              name, other, rank);
    count += count_of(box);
  }
  require(boxes.empty() || count == checked_product(shape),
          "the {} boxes hold {} of the {} elements of the shape ({})", name, count,
          checked_product(shape), fmt::join(shape, ", "));
}

}  // namespace

Sizes shape_of(const Box& box) {
  Sizes shape;
  for (size_t d = 0; d < box.low.size(); ++d)
    shape.push_back(std::max<int64_t>(0, box.high[d] - box.low[d]));
  return shape;
}

int64_t count_of(const Box& box) { return checked_product(shape_of(box)); }

Box common(const Box& a, const Box& b) {
  Box box = a;
  for (size_t d = 0; d < box.low.size(); ++d) {
    box.low[d] = std::max(a.low[d], b.low[d]);
    box.high[d] = std::min(a.high[d], b.high[d]);
  }
  return box;
}

Box part_of(Box box, size_t axis, int64_t which, int64_t parts) {
  const int64_t size = shape_of(box)[axis];
  const auto start = [&, low = box.low[axis]](int64_t i) {
    return low + size / parts * i + std::min(i, size % parts);
  };
  box.low[axis] = start(which);
  box.high[axis] = start(which + 1);
  return box;
}

bool is_whole(const Boxes& boxes, const Sizes& shape, int axis) {
  return std::ranges::all_of(boxes, [&](const Box& box) {
    return count_of(box) == 0 || shape_of(box)[axis] == shape[axis];
  });
}

fft::Transform Stage::transform_of(const Transform& whole, const Box& from, const Box& to) const {
  return {shape_of(is_real && whole.kind == Kind::complex_to_real ? to : from),
          axes,
          whole.precision,
          whole.direction,
          whole.norm,
          false,
          is_real ? whole.kind : Kind::complex};
}

Route::Route(const Transform& transform, int ranks, Boxes given_input, Boxes given_output)
    : is_folded(transform.shape.size() == 1),
      shape(transform.shape),
      input(std::move(given_input)),
      output(std::move(given_output)) {
  require(transform.kind <= Kind::complex_to_real,
          "a distributed transform is complex, real to complex, or complex to real");
  require(!is_folded || (transform.kind == Kind::complex && !transform.is_transposed),
          "a distributed transform of one axis is complex, and has no transposed output");
  require(!transform.is_transposed || output.empty(), "a transposed output has boxes of its own");
  const Sizes in_shape = transform.kind == Kind::complex_to_real ? halved(shape) : shape;
  const Sizes out_shape = transform.kind == Kind::real_to_complex ? halved(shape) : shape;
  check_cover(input, in_shape, "input");
  check_cover(output, out_shape, "output");
  const bool has_pencils =
      shape.size() == 3 && (transform.decomposition == Decomposition::automatic
                                ? ranks > std::min(shape[0], shape[1])
                                : transform.decomposition == Decomposition::pencils);
  const std::vector<int> usual = has_pencils ? std::vector{0, 1} : std::vector{0};
  if (input.empty()) input = split(in_shape, usual, ranks);
  if (output.empty() && !transform.is_transposed) output = split(out_shape, usual, ranks);
  if (is_folded) {
    shape = {root_factor(shape[0]), shape[0] / root_factor(shape[0])};
    stages = {{{0}, split(shape, {1}, ranks), split(shape, {1}, ranks), false, {0, 1}, {0, 1}},
              {{1}, split(shape, {0}, ranks), split(shape, {0}, ranks), false, {0, 1}, {1, 0}}};
    return;
  }
  walk(transform, ranks, has_pencils);
  if (output.empty()) output = stages.back().out;
  choose_orders();
}

// The real axis comes first on the way to a spectrum, and last on the way back.
void Route::walk(const Transform& transform, int ranks, bool has_pencils) {
  const int last = static_cast<int>(shape.size()) - 1;
  const bool is_back = transform.kind == Kind::complex_to_real;
  Sizes now = is_back ? halved(shape) : shape;
  std::vector<int> left(shape.size());
  std::ranges::iota(left, 0);
  const auto ready_in = [&](const Boxes& boxes) {
    std::vector<int> axes;
    std::ranges::copy_if(left, std::back_inserter(axes),
                         [&](int axis) { return is_whole(boxes, now, axis); });
    if (is_back && axes != left) std::erase(axes, last);
    if (transform.kind == Kind::real_to_complex && stages.empty() &&
        !std::ranges::contains(axes, last))
      axes.clear();
    return axes;
  };
  const auto with_last = [&](Boxes boxes, int64_t size) {
    for (Box& box : boxes) box.high[last] = count_of(box) > 0 ? size : box.low[last];
    return boxes;
  };
  const auto next_boxes = [&] {
    const bool may_end = !output.empty() && (!is_back || is_whole(output, shape, last)) &&
                         (transform.kind != Kind::real_to_complex || !stages.empty());
    if (Boxes ending = may_end && is_back ? with_last(output, now[last]) : output;
        may_end && ready_in(ending) == left)
      return ending;
    const bool rises = is_back || (!stages.empty() && stages.back().axes.back() < left.front());
    const int next = rises ? left.front() : left.back();
    std::vector<int> others;
    for (int axis = 0; axis <= last; ++axis) {
      if (axis != next) others.push_back(axis);
    }
    const auto done =
        std::ranges::find_if(others, [&](int axis) { return !std::ranges::contains(left, axis); });
    return split(now,
                 has_pencils ? others : std::vector{done == others.end() ? others.front() : *done},
                 ranks);
  };
  for (Boxes boxes = input; !left.empty(); boxes = stages.back().out) {
    if (ready_in(boxes).empty()) boxes = next_boxes();
    Stage stage{ready_in(boxes), boxes, boxes};
    stage.is_real = transform.kind != Kind::complex && stage.axes.back() == last;
    if (stage.is_real) {
      now = is_back ? shape : halved(shape);
      stage.out = with_last(boxes, now[last]);
    }
    std::erase_if(left, [&](int axis) { return std::ranges::contains(stage.axes, axis); });
    stages.push_back(std::move(stage));
  }
}

// Where the last axis is about to be split, a pass stores it slowest, which packs the messages.
void Route::choose_orders() {
  std::vector<int> natural(shape.size());
  std::ranges::iota(natural, 0);
  for (size_t i = 0; i < stages.size(); ++i) {
    Stage& stage = stages[i];
    stage.in_order = i == 0 ? natural : stages[i - 1].out_order;
    stage.out_order = i + 1 == stages.size() ? natural : stage.in_order;
    if (i + 1 == stages.size()) continue;
    const int fastest = stage.out_order.back();
    Sizes now = shape;
    now.back() = 0;
    for (const Box& box : stage.out)
      now.back() = std::max(now.back(), count_of(box) > 0 ? box.high.back() : 0);
    if (is_whole(stage.out, now, fastest) && !is_whole(stages[i + 1].in, now, fastest))
      std::rotate(stage.out_order.begin(), stage.out_order.end() - 1, stage.out_order.end());
  }
}

}  // namespace undula::distributed

#pragma once

#include <undula/distributed.hpp>

// Who holds what, on the way of a transform.
namespace undula::distributed {

using Sizes = std::vector<std::int64_t>;
using Boxes = std::vector<Box>;  // One for each rank.

Sizes shape_of(const Box& box);
std::int64_t count_of(const Box& box);
Box common(const Box& a, const Box& b);
// Part `which` of so many nearly equal ones.
Box part_of(Box box, std::size_t axis, std::int64_t which, std::int64_t parts);
bool is_whole(const Boxes& boxes, const Sizes& shape, int axis);

// A pass over the axes that are whole on every rank.
struct Stage {
  std::vector<int> axes;
  Boxes in, out;  // They differ if it changes the last axis between real and complex.
  bool is_real = false;
  std::vector<int> in_order{}, out_order{};  // Of the axes in memory, from the slowest.

  // Between two packed boxes.
  fft::Transform transform_of(const Transform& whole, const Box& from, const Box& to) const;
};

struct Route {
  // `input` and `output` are empty where the caller has given none.
  Route(const Transform& transform, int ranks, Boxes input, Boxes output);

  // One long axis is seen as rows and columns. Its input runs along the rows, and its output down
  // the columns.
  bool is_folded;
  Sizes shape;
  Boxes input, output;
  std::vector<Stage> stages;

 private:
  void walk(const Transform& transform, int ranks, bool has_pencils);
  void choose_orders();
};

}  // namespace undula::distributed

#pragma once

#include "distributed/route.hpp"
#include "runtime/exchange.hpp"

namespace undula::distributed {

// A box in a rank's memory. Places and strides count elements.
struct Block {
  // Packed, with the axes in this order from the slowest.
  Block(const Box& box, const std::vector<int>& order, std::int64_t start = 0);
  // The part of it that is in another box.
  Block within(const Box& other) const;

  Box box;
  std::int64_t start;
  Sizes strides;
};

// What each rank holds, in the order in which it has it ready.
using Holdings = std::vector<std::vector<Block>>;

// The rows and parts of rows that ranges of a folded array make. `order` begins with the slow axis.
Holdings folded(const Boxes& ranges, const Sizes& shape, const std::vector<int>& order);

// The messages that bring an array from some holdings to others. Their places count from null.
struct Transfer {
  Transfer(const Holdings& from, const Holdings& to, const std::vector<int>& order, int rank,
           int element_bytes);

  std::vector<std::vector<runtime::Exchange::Part>> sends;  // For each of this rank's blocks.
  std::vector<runtime::Exchange::Part> receives;
  std::int64_t messages = 0, bytes = 0;  // That go to other ranks.
};

}  // namespace undula::distributed

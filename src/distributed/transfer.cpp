#include "distributed/transfer.hpp"

#include <algorithm>

#include "core/integers.hpp"

namespace undula::distributed {
namespace {

using Part = runtime::Exchange::Part;

// MPI moves long runs fastest one by one, and short ones as a strided type.
constexpr int64_t kLongRun = 16 << 10;

Part part_for(const Block& block, const std::vector<int>& order, int peer, int element_bytes) {
  const Sizes shape = shape_of(block.box);
  Part part{peer, DevicePointer(nullptr, block.start * element_bytes), element_bytes};
  size_t level = 0;
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t size = shape[order[i]];
    const int64_t stride = block.strides[order[i]] * element_bytes;
    if (size == 1) continue;
    if (level == 0 && stride == part.bytes) {
      part.bytes *= size;
      continue;
    }
    part.counts.at(level) = size;
    part.strides.at(level++) = stride;
  }
  return part;
}

// Adds one side of a message. Both sides cut it alike.
void add(const Part& own, const Part& other, std::vector<Part>& parts) {
  const int64_t run = std::min(own.bytes, other.bytes);
  if (run < kLongRun) return parts.push_back(own);
  for (int64_t i = 0; i < own.counts[0] * own.counts[1]; ++i) {
    for (int64_t done = 0; done < own.bytes; done += run)
      parts.push_back({own.peer,
                       own.start + (i % own.counts[0] * own.strides[0] +
                                    i / own.counts[0] * own.strides[1] + done),
                       run});
  }
}

}  // namespace

Block::Block(const Box& box, const std::vector<int>& order, int64_t start)
    : box(box), start(start), strides(order.size()) {
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0; stride *= std::max<int64_t>(1, shape_of(box)[order[i]]))
    strides[order[i]] = stride;
}

Block Block::within(const Box& other) const {
  Block part = *this;
  part.box = common(box, other);
  for (size_t d = 0; d < strides.size(); ++d)
    part.start += (part.box.low[d] - box.low[d]) * strides[d];
  return part;
}

Holdings folded(const Boxes& ranges, const Sizes& shape, const std::vector<int>& order) {
  const int64_t width = shape[order[1]];
  Holdings holdings(ranges.size());
  for (size_t rank = 0; rank < ranges.size(); ++rank) {
    const int64_t first = ranges[rank].low[0];
    const int64_t end = ranges[rank].high[0];
    for (int64_t place = first; place < end; place += count_of(holdings[rank].back().box)) {
      const int64_t columns = std::min(width - place % width, end - place);
      Box box{Sizes(2), Sizes(2)};
      box.low[order[0]] = place / width;
      box.low[order[1]] = place % width;
      box.high[order[0]] = place / width + (columns == width ? (end - place) / width : 1);
      box.high[order[1]] = place % width + columns;
      holdings[rank].emplace_back(box, order, place - first);
    }
  }
  return holdings;
}

Transfer::Transfer(const Holdings& from, const Holdings& to, const std::vector<int>& order,
                   int rank, int element_bytes) {
  const int ranks = static_cast<int>(from.size());
  const auto connect = [&](const Block& own, const Block& other, int peer,
                           std::vector<Part>& parts) {
    const Block shared = own.within(other.box);
    if (count_of(shared.box) > 0)
      add(part_for(shared, order, peer, element_bytes),
          part_for(other.within(own.box), order, peer, element_bytes), parts);
  };
  // Each rank begins with another peer, so that none is everyone's first.
  for (const Block& own : from[rank]) {
    std::vector<Part>& parts = sends.emplace_back();
    for (int step = 0; step < ranks; ++step) {
      for (const Block& other : to[(rank + step) % ranks])
        connect(own, other, (rank + step) % ranks, parts);
    }
    for (const Part& part : parts) {
      messages += part.peer != rank ? 1 : 0;
      bytes += part.peer != rank ? part.bytes * part.counts[0] * part.counts[1] : 0;
    }
  }
  for (int peer = 0; peer < ranks; ++peer) {
    for (const Block& other : from[peer]) {
      for (const Block& own : to[rank]) connect(own, other, peer, receives);
    }
  }
}

}  // namespace undula::distributed

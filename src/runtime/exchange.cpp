#include "runtime/exchange.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/cpu/host_driver.hpp"

namespace undula::runtime {

// OpenCL does not let two queues use one buffer at once.
Exchange::Exchange(Ranks& ranks, Device device)
    : ranks_(ranks),
      device_(std::move(device)),
      is_direct_(ranks.reaches(device_.info())),
      uploads_(device_.info().backend == Backend::cuda ? Stream(device_) : Stream()) {}

// Parts that touch or interleave share one copy.
std::vector<Ranks::Message> Exchange::located(std::span<const Part> parts,
                                              std::vector<Copy>& copies) {
  std::vector<Ranks::Message> messages;
  for (const Part& part : parts)
    messages.push_back({part.peer, is_direct_ ? host_address(part.start) : nullptr, part.bytes,
                        part.counts, part.strides});
  if (is_direct_) return messages;
  std::vector<size_t> order(parts.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::pair{reinterpret_cast<std::uintptr_t>(parts[i].start.memory),
                     parts[i].start.offset};
  });
  for (size_t first = 0, last = 0; first < order.size(); first = last) {
    const DevicePointer start = parts[order[first]].start;
    int64_t bytes = 0;
    for (; last < order.size(); ++last) {
      const Part& part = parts[order[last]];
      if (part.start.memory != start.memory || part.start.offset > start.offset + bytes) break;
      bytes = std::max(bytes, part.start.offset - start.offset + part.reach());
    }
    if (pinned_in_use_ == pinned_.size()) pinned_.emplace_back();
    auto& room = pinned_[pinned_in_use_++];
    if (room.second < bytes) room = {device_.driver().allocate_pinned(bytes), bytes};
    copies.push_back({start, {room.first.get(), static_cast<size_t>(bytes)}});
    for (size_t i = first; i < last; ++i)
      messages[order[i]].start = room.first.get() + (parts[order[i]].start.offset - start.offset);
  }
  return messages;
}

void Exchange::expect(std::span<const Part> parts) {
  synchronize(device_);
  ranks_.post({}, located(parts, arrivals_));
}

void Exchange::send(std::span<const Part> parts) {
  std::vector<Copy> copies;
  const auto messages = located(parts, copies);
  for (const Copy& copy : copies) device_.driver().download(copy.here, copy.there, nullptr);
  if (is_direct_) synchronize(device_);
  ranks_.post(messages, {});
}

void Exchange::finish() {
  ranks_.wait();
  for (const Copy& copy : arrivals_)
    device_.driver().upload(copy.there, copy.here, uploads_.native());
  arrivals_.clear();
  pinned_in_use_ = 0;
}

}  // namespace undula::runtime

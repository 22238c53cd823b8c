#pragma once

#include <undula/ranks.hpp>

namespace undula::runtime {

// Messages between the devices of ranks. They go through pinned memory unless they can go directly.
class Exchange {
 public:
  // A Ranks::Message in a device's memory. What lies between the runs of one that is received must
  // be received too, in the same round.
  struct Part {
    int peer;
    DevicePointer start;
    std::int64_t bytes;
    std::array<std::int64_t, 2> counts{1, 1}, strides{};

    std::int64_t reach() const {
      return bytes + (counts[0] - 1) * strides[0] + (counts[1] - 1) * strides[1];
    }
  };

  Exchange(Ranks& ranks, Device device);

  // A round has one `expect`, any number of `send`, and a `finish`. What is sent is as the default
  // stream's earlier work leaves it. That stream's later work finds what was received.
  void expect(std::span<const Part> parts);
  void send(std::span<const Part> parts);
  void finish();

 private:
  struct Copy {
    DevicePointer there;
    std::span<std::byte> here;
  };
  std::vector<Ranks::Message> located(std::span<const Part> parts, std::vector<Copy>& copies);

  Ranks& ranks_;
  Device device_;
  bool is_direct_;
  Stream uploads_;
  std::vector<std::pair<std::shared_ptr<std::byte>, std::int64_t>> pinned_;
  std::size_t pinned_in_use_ = 0;
  std::vector<Copy> arrivals_;
};

}  // namespace undula::runtime

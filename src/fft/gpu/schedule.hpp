#pragma once

#include <string>
#include <vector>

#include "fft/problem.hpp"

namespace undula::fft::gpu {

struct Butterflies {
  size_t dimension;
  int radix;
};

// How one kernel does a whole problem. Each group, or cluster of groups, holds a tile of whole
// transforms in its registers, and passes them through shared memory between butterflies.
struct Schedule {
  std::vector<Butterflies> butterflies{};  // In order. An axis is the product of its radices.
  int lanes = 1;                           // The most transforms in a tile.
  int threads = 1;
  int resident = 1;  // Groups to a multiprocessor.
  int cluster = 1;
  int turn = 0;  // The first butterflies that need points from other groups of the cluster.
  // Whether points pass through shared memory on their way in and out, so that memory is walked in
  // order even where the butterflies would not do so.
  bool stage_in = false;
  bool stage_out = false;
  bool in_halves = false;  // Real parts are exchanged first, then imaginary parts.
  bool prefetch = false;   // Each group asks for the input of a later one to be brought into cache.

  std::vector<int64_t> encode() const;
  static Schedule decode(const std::vector<int64_t>& parameters);
  bool has_butterflies_of(std::span<const int64_t> parameters) const;
  std::string describe() const;
};

}  // namespace undula::fft::gpu

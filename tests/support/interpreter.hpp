#pragma once

#include <map>
#include <span>

#include "codegen/ir.hpp"
#include "support/race_detector.hpp"

namespace undula::test {

// An allocation, and the place in it that a kernel's parameter points to.
struct Region {
  std::byte* start = nullptr;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
  RaceDetector* history = nullptr;
};

// Reals are held as the bits of a double.
using Word = std::int64_t;

// For each counter, what those who signalled it had done and heard, as in Moment::heard.
using News = std::map<const std::byte*, std::vector<int>>;

// Runs all threads of one cluster in step. `regions` has an entry for each of the kernel's
// memories.
void interpret(const codegen::Kernel& kernel, std::span<const Region> regions,
               std::span<const Word> scalars, std::int64_t cluster, News& news);

}  // namespace undula::test

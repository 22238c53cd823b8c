#pragma once

#include <cstdint>
#include <vector>

#include "core/error.hpp"

namespace undula::test {

// Who touches memory, and how far the barriers had got by then.
struct Moment {
  std::int64_t cluster = -1;  // Negative for the time before the launch.
  int group = 0;              // Within the cluster.
  int thread = 0;
  int barriers = 0;
  int arrivals = 0;
  int waits = 0;
  // For the present moment: how many barriers of each other cluster are known to have been passed.
  const std::vector<int>* heard = nullptr;

  bool comes_before(const Moment& now) const {
    if (cluster < 0) return true;
    if (cluster != now.cluster)
      return now.heard != nullptr && cluster < std::ssize(*now.heard) &&
             barriers < (*now.heard)[cluster];
    if (arrivals < now.waits) return true;
    return group == now.group && (thread == now.thread || barriers < now.barriers);
  }
};

// The history of one memory during one launch, in words of four bytes.
class RaceDetector {
 public:
  explicit RaceDetector(std::int64_t bytes) : words_(static_cast<size_t>(bytes / 4)) {}

  bool was_written(std::int64_t offset) const { return words_[offset / 4].write.cluster >= 0; }

  void touch(std::int64_t offset, std::int64_t bytes, bool writes, const Moment& now) {
    for (std::int64_t i = offset / 4; i < (offset + bytes) / 4; ++i) {
      Word& word = words_[i];
      if (!word.write.comes_before(now) ||
          (writes && !(word.first_read.comes_before(now) && word.last_read.comes_before(now)))) {
        fail(ErrorKind::internal, "race: a barrier is missing before thread {} {} byte {}",
             now.thread, writes ? "writes" : "reads", offset);
      }
      if (writes) {
        word = {now, {}, {}};
      } else {
        // An earlier read stays on record for as long as it is not ordered before the latest.
        if (word.first_read.comes_before(now)) word.first_read = now;
        word.last_read = now;
      }
    }
  }

 private:
  struct Word {
    Moment write, first_read, last_read;
  };
  std::vector<Word> words_;
};

}  // namespace undula::test

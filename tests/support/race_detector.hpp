#pragma once

#include <cstdint>
#include <vector>

#include "core/error.hpp"

namespace undula::test {

// Who touches memory, and how far the barriers had got by then.
struct Touch {
  int cluster = -1;        // Negative for the time before the launch.
  std::int16_t group = 0;  // Within the cluster.
  std::int16_t thread = 0;
  int barriers = 0;
  int arrivals = 0;
};

struct Moment : Touch {
  int waits = 0;
  // How many barriers of each other cluster are known to have been passed.
  const std::vector<int>* heard = nullptr;

  bool follows(const Touch& past) const {
    if (past.cluster < 0) return true;
    if (past.cluster != cluster)
      return heard != nullptr && past.cluster < std::ssize(*heard) &&
             past.barriers < (*heard)[past.cluster];
    if (past.arrivals < waits) return true;
    return past.group == group && (past.thread == thread || past.barriers < barriers);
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
      if (!now.follows(word.write) ||
          (writes && !(now.follows(word.first_read) && now.follows(word.last_read)))) {
        fail(ErrorKind::internal, "race: a barrier is missing before thread {} {} byte {}",
             now.thread, writes ? "writes" : "reads", offset);
      }
      if (writes) {
        word = {now, {}, {}};
      } else {
        // An earlier read stays on record for as long as it is not ordered before the latest.
        if (now.follows(word.first_read)) word.first_read = now;
        word.last_read = now;
      }
    }
  }

 private:
  struct Word {
    Touch write, first_read, last_read;
  };
  std::vector<Word> words_;
};

}  // namespace undula::test

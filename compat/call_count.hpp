#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace undula::compat {

// With UNDULA_COUNT_CALLS set, a drop-in library says at exit what has reached it.
class CallCount {
 public:
  explicit CallCount(const char* library) noexcept : library_(library) {}
  ~CallCount() {
    if (is_on_ && plans_ > 0)
      std::fprintf(stderr, "%s: %ld plans, %ld executions\n", library_, plans_.load(),
                   executions_.load());
  }
  CallCount(const CallCount&) = delete;
  CallCount& operator=(const CallCount&) = delete;

  void add_plan() { ++plans_; }
  void add_execution() {
    if (is_on_) ++executions_;
  }

 private:
  const char* library_;
  bool is_on_ = std::getenv("UNDULA_COUNT_CALLS") != nullptr;
  std::atomic<long> plans_ = 0, executions_ = 0;
};

}  // namespace undula::compat

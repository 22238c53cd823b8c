#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <undula/fft.hpp>

namespace undula::compat::fftw {

// The planner's state for one precision.
class Wisdom {
 public:
  static Wisdom& of(Precision precision);

  // Null if only wisdom may be used and there is none of this effort.
  std::optional<fft::Plan> plan(const fft::Transform& transform, unsigned flags, int threads);

  std::string exported();
  // Reads no further than the end of the wisdom, and takes all of it or nothing. `next` gives a
  // character, or a negative number at the end.
  bool import(const std::function<int()>& next);
  void forget();

  std::atomic<int> threads = 1;
  std::atomic<double> time_limit = -1;

 private:
  struct Entry {
    fft::Effort effort;
    std::string choices;
  };
  explicit Wisdom(Precision precision);

  std::string heading_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace undula::compat::fftw

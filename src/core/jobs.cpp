#include "core/jobs.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace undula {

int available_cores() { return omp_get_num_procs(); }

void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job, int threads) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) job(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min<std::size_t>(count, threads); ++i) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& other : others) other.get();
}

}  // namespace undula

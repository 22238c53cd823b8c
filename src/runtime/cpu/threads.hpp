#pragma once

#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace undula::runtime {

// What "as many as is useful" means: OMP_NUM_THREADS, or all cores.
inline int default_threads() { return omp_get_max_threads(); }

// Whether this process was forked after the library was loaded. OpenMP's threads do not survive
// that, and would be waited for in vain.
bool threads_were_lost();

// Cuts [0, count) into one run for each of at most `threads` threads, and calls
// work(first, last, thread) on each. Inside a caller's own parallel region there is one run.
// The `team` that takes part may be larger: OpenMP ends the threads that one region leaves out, and
// starting them again for the next takes longer than most passes.
template <class Work>
void share_out(std::int64_t count, int threads, int team, const Work& work) {
  threads = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (threads <= 1 || omp_in_parallel() != 0 || threads_were_lost()) return work(0, count, 0);
#pragma omp parallel num_threads(std::max(threads, team))
  {
    const int thread = omp_get_thread_num();
    const int busy = std::min(threads, omp_get_num_threads());
    if (thread < busy) work(count * thread / busy, count * (thread + 1) / busy, thread);
  }
}

// The same, but each run goes in pieces, and a thread that is done takes pieces of the others'.
// Items differ in size, and cores that are shared with other programs in speed.
template <class Work>
void deal_out(std::int64_t count, int threads, int team, const Work& work) {
  constexpr int kPieces = 16;
  threads = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (threads <= 1) return work(0, count, 0);
  struct alignas(128) Run {
    std::atomic<std::int64_t> taken = 0;
  };
  std::array<Run, 64> runs;
  const int owners = std::min(threads, static_cast<int>(runs.size()));
  const std::int64_t piece = std::max<std::int64_t>(1, count / (kPieces * threads));
  share_out(threads, threads, team, [&](std::int64_t /*first*/, std::int64_t /*end*/, int thread) {
    for (int i = 0; i < owners; ++i) {
      const int owner = (thread + i) % owners;
      const std::int64_t start = count * owner / owners;
      const std::int64_t end = count * (owner + 1) / owners;
      std::atomic<std::int64_t>& taken = runs[owner].taken;
      while (start + taken.load(std::memory_order_relaxed) < end) {
        const std::int64_t first = start + taken.fetch_add(piece, std::memory_order_relaxed);
        if (first < end) work(first, std::min(first + piece, end), thread);
      }
    }
  });
}

}  // namespace undula::runtime

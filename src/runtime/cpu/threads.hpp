#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

namespace undula::runtime {

// What "as many as is useful" means: OMP_NUM_THREADS, or all cores.
inline int default_threads() { return omp_get_max_threads(); }

// Whether this process was forked after the library was loaded. OpenMP's threads do not survive
// that, and would be waited for in vain.
bool threads_were_lost();

// Cuts [0, count) into one run for each of at most `threads` threads, and calls
// work(first, last, thread) on each. Inside a caller's own parallel region there is one run.
template <class Work>
void share_out(std::int64_t count, int threads, const Work& work) {
  threads = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (threads <= 1 || omp_in_parallel() != 0 || threads_were_lost()) return work(0, count, 0);
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    const int team = omp_get_num_threads();
    work(count * thread / team, count * (thread + 1) / team, thread);
  }
}

}  // namespace undula::runtime

#pragma once

#include <cstddef>
#include <functional>

namespace undula {

// The cores that this process may run on.
int available_cores();

// Calls job(0) to job(count - 1) on all cores and rethrows the first failure. For slow, uneven
// work such as compiling; computation uses runtime/cpu/threads.hpp.
void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job,
              int threads = available_cores());

}  // namespace undula

#include "runtime/cpu/threads.hpp"

#include <unistd.h>

namespace undula::runtime {

namespace {

const pid_t kLoader = getpid();

}  // namespace

bool threads_were_lost() { return getpid() != kLoader; }

}  // namespace undula::runtime

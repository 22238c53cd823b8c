#include "runtime/cpu/threads.hpp"

#include <unistd.h>

namespace undula::runtime {

bool threads_were_lost() {
  static const pid_t first_user = getpid();
  return getpid() != first_user;
}

}  // namespace undula::runtime

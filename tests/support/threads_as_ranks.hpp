#pragma once

#include <undula/ranks.hpp>

namespace undula::test {

// Runs the work on so many threads as ranks, and throws the first one's failure. Messages move only
// when their receiver waits, so memory that is touched too early gives a wrong result.
void on_ranks(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& work);

}  // namespace undula::test

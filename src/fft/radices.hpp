#pragma once

#include <span>
#include <vector>

#include "core/integers.hpp"

namespace undula::fft {

// Ways to write n as a product of the `allowed` radices, which are in descending order, as is each
// way. For the fewest possible radices, and for up to `extra` more, the `keep` most even ways.
std::vector<std::vector<int>> radix_sets(int64_t n, std::span<const int> allowed, int extra,
                                         size_t keep);

}  // namespace undula::fft

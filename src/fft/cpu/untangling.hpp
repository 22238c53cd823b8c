#pragma once

#include "fft/target.hpp"

// The pass that only untangles. A vector's lanes hold neighbouring points of one transform, so it
// serves long transforms however few there are.
namespace undula::fft::cpu {

// Whether a problem is that, on plain rows of pairs.
bool is_untangling(const Problem& problem);

std::unique_ptr<Pass> make_untangling(const Problem& problem, int threads);

}  // namespace undula::fft::cpu

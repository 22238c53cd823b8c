#pragma once

#include <undula/transform.hpp>

#include "fft/target.hpp"

// Plans that the cost model would not choose must be right too, since measuring may choose them,
// and so may the planner once a kernel has spilled.
namespace undula::test {

// The best plan of each kind, or an even sample of those.
std::vector<fft::SolutionPtr> of_each_kind(const fft::Problem& problem, const fft::Target& target,
                                           size_t most);

void expect_accurate(const fft::Transform& transform, const fft::SolutionPtr& solution,
                     const fft::Target& target);

}  // namespace undula::test

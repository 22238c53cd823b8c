#pragma once

#include "fft/cpu/schedule.hpp"
#include "fft/target.hpp"

namespace undula::fft::cpu {

int vector_lanes(Precision precision);

// The workspace of one thread.
int64_t tile_bytes(const Problem& problem, int lanes);

std::unique_ptr<Pass> make_pass(const Problem& problem, const Schedule& schedule);

}  // namespace undula::fft::cpu

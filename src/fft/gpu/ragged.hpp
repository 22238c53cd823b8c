#pragma once

#include "fft/target.hpp"

// One kernel for transforms of many lengths. Each group reads a record that names its length and
// lists its transforms, and branches to that length's code. Records are in order of length, so the
// code that is running at any moment fits the instruction cache.
namespace undula::fft::gpu {

// A pass for a listed batch that can share a kernel with others, or null. The choice goes by the
// length alone, so that kernels serve any number of transforms.
SolutionPtr shareable_pass(Problem listed, const Target& target);

struct RaggedMember {
  int64_t length;
  SolutionPtr pass;
  std::vector<int64_t> starts;
};

// Takes the input and the output, and needs no workspace.
std::unique_ptr<Pass> make_ragged_pass(const std::vector<RaggedMember>& members,
                                       const Device& device);

}  // namespace undula::fft::gpu

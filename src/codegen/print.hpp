#pragma once

#include <string>

#include "codegen/ir.hpp"

namespace undula::codegen {

// Needs no header. Compile with contraction off.
std::string print_cuda(const Kernel& kernel);

// OpenCL C 1.2. Each memory is passed as a buffer and an offset in bytes.
std::string print_opencl(const Kernel& kernel);

// A function template over a Highway tag, for a file in which `hn` names Highway's namespace. Real
// values are vectors and integers are scalars. A load of width 2 takes one vector of pairs apart.
std::string print_highway(const Kernel& kernel);

// For a kernel with one thread in each group: a plain function that takes the group's index first.
std::string print_serial(const Kernel& kernel);

// A function, for a file that includes runtime/cpu/lanes-inl.hpp, in which a group is one vector of
// `real`. It takes the group's index first. Its loops and branches are alike for all threads.
std::string print_lanes(const Kernel& kernel, Type real);

}  // namespace undula::codegen

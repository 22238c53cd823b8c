#pragma once

#include "runtime/team_function.hpp"

// Generated files define these.
namespace undula::channel_response {
runtime::VectorKernel vector_kernel(std::string_view name, Precision precision);
}
namespace undula::channel_sinr {
runtime::VectorKernel vector_kernel(std::string_view name, Precision precision);
}
namespace undula::channel_fading {
runtime::VectorKernel vector_kernel(std::string_view name, Precision precision);
}

#pragma once

#include "codegen/builder.hpp"

// The two halves of the simplifier, between which arithmetic.cpp chooses by type.
namespace undula::codegen {

Value add_integers(Value a, Value b);
Value multiply_integers(Value a, Value b);
Value divide_integer(Value a, std::int64_t divisor);

Value add_reals(Value a, Value b);
Value multiply_reals(Value a, Value b);

}  // namespace undula::codegen

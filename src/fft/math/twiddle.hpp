#pragma once

#include <functional>
#include <vector>

#include "fft/math/butterfly.hpp"

namespace undula::fft {

// exp(-2 pi i k / n) for a symbolic 0 <= k < n, computed without a table.
Complex computed_root(Value k, std::int64_t n, codegen::Type type);

// The geometric sequence first * ratio^i for i < count, from about 2 sqrt(count) exact values.
// Each term is a product of just two, so that errors do not build up: `term(i)` gives an exact
// term, and `power(i)` gives ratio^i.
std::vector<Complex> geometric_sequence(int count, const Source& term, const Source& power);

// How many terms share one exact term.
int geometric_stride(int count);

}  // namespace undula::fft

#pragma once

#include <functional>
#include <vector>

#include "codegen/complex.hpp"

namespace undula::fft {

using codegen::Complex;
using codegen::Value;

using Source = std::function<Complex(int)>;
using Sink = std::function<void(int, Complex)>;

// The forward DFT of n symbolic points, for any n. Each input is asked for once, as late as
// possible, and each output is handed over as early as possible, after all inputs were asked for.
void butterfly(int n, const Source& input, const Sink& output);

// The same for values at hand. The backward transform is not scaled.
std::vector<Complex> butterfly(const std::vector<Complex>& points, bool backward = false);

// The real operations of one butterfly, with a fused multiply-add counted as one.
int butterfly_operations(int n);

}  // namespace undula::fft

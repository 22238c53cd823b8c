#pragma once

#include <utility>

#include "fft/math/butterfly.hpp"

namespace undula::fft {

// If Z is the spectrum of z[j] = x[2 j] + i x[2 j + 1], that of the real signal x is
//   X[k] = a Z[k] + (1 - a) conj Z[m - k],  with a = (1 - i exp(-pi i k / m)) / 2.
// Gives X[k] and X[m - k]. With the conjugate of a, it leads back from X to Z.
inline std::pair<Complex, Complex> untangle(Complex near, Complex far, Complex a) {
  const Complex mixed = (near - conj(far)) * a;
  return {conj(far) + mixed, conj(near - mixed)};
}

}  // namespace undula::fft

#pragma once

#include <complex>
#include <undula/transform.hpp>

// Transforms in long double, by FFTW and by the definitions.
namespace undula::test {

using Shape = std::vector<std::int64_t>;

// Row-major. A real array has zeros for imaginary parts.
struct Exact {
  Shape shape;
  std::vector<std::complex<long double>> values;

  // Cut short or padded with zeros.
  Exact resized(const Shape& wanted) const;
};

// Counted from 0, in the order given.
std::vector<size_t> axes_of(const fft::Transform& transform);

bool takes_reals(const fft::Transform& transform);
bool gives_reals(const fft::Transform& transform);

// The transform's shape, on its real side or with half a spectrum.
Shape natural_shape(const fft::Transform& transform, bool is_real);

// From the natural input to the natural output, with the norm, and the spectrum if there is one.
Exact transform_exactly(const fft::Transform& transform, Exact data, const Exact& spectrum = {});

}  // namespace undula::test

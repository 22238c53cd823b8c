#pragma once

#include <array>

#include "codegen/arithmetic.hpp"
#include "core/roots.hpp"

namespace undula::codegen {

struct Complex {
  Value re, im;
};

inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
inline Complex operator*(Complex a, Value b) { return {a.re * b, a.im * b}; }
inline Complex operator*(Complex a, long double b) { return {a.re * b, a.im * b}; }
inline Complex operator*(Complex a, Complex b) {
  // Named, because C++ leaves the order of operands open and the kernel must not depend on it.
  const Complex by_real = a * b.re;
  const Complex by_imaginary = a * b.im;
  return {by_real.re - by_imaginary.im, by_imaginary.re + by_real.im};
}
inline Complex operator*(Complex a, LongComplex b) {
  return a * Complex{like(a.re, b.real()), like(a.re, b.imag())};
}
inline Complex conj(Complex a) { return {a.re, -a.im}; }
inline Complex times_i(Complex a) { return {-a.im, a.re}; }

inline Complex select(Value condition, Complex if_true, Complex if_false) {
  return {select(condition, if_true.re, if_false.re), select(condition, if_true.im, if_false.im)};
}

// A real part and the imaginary part next to it.
inline Complex load_complex(const Place& place) {
  const auto parts = place.index.builder->load(place, 2);
  return {parts[0], parts[1]};
}
inline void store_complex(const Place& place, Complex value) {
  place.index.builder->store(place, std::array{value.re, value.im});
}

}  // namespace undula::codegen

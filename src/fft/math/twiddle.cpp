#include "fft/math/twiddle.hpp"

#include <cmath>
#include <numbers>

namespace undula::fft {
namespace {

// sum over j < terms of (-square)^j first! / (first + 2 j)!, by Horner's rule.
Value alternating_series(Value square, int first, int terms) {
  Value sum = like(square, 0);
  for (int j = terms - 1; j >= 0; --j) {
    const long double ratio = std::tgamma(first + 1.0L) / std::tgamma(first + 2 * j + 1.0L);
    const Value coefficient = like(square, j % 2 == 0 ? ratio : -ratio);
    sum = sum * square + coefficient;
  }
  return sum;
}

}  // namespace

Complex computed_root(Value k, std::int64_t n, codegen::Type type) {
  // Whole quarter turns come off exactly, which leaves at most pi / 4 for Taylor's series.
  const Value quarters = (k * 4 + n / 2) / n;
  const Value rest = k * 4 - quarters * n;
  k.builder->narrow(rest, {-n, n});
  // The simplifier would carry this factor through both series and round it several times over.
  const Value angle = rounded(convert(rest, type) * (std::numbers::pi_v<long double> / (2 * n)));
  const Value square = rounded(angle * angle);
  const bool single = type == codegen::Type::float32;
  const Value cosine = alternating_series(square, 0, single ? 6 : 9);
  const Value cube = rounded(angle * square * (-1.0L / 6));
  const Value sine = angle + cube * alternating_series(square, 3, single ? 4 : 8);
  const Complex root{cosine, -sine};
  const Complex turned = select(equal(quarters % 2, 1), Complex{root.im, -root.re}, root);
  return select(equal(quarters / 2 % 2, 1), turned * -1.0L, turned);
}

int geometric_stride(int count) {
  return count < 6 ? 1 : static_cast<int>(std::lround(std::sqrt(count)));
}

std::vector<Complex> geometric_sequence(int count, const Source& term, const Source& power) {
  const int stride = geometric_stride(count);
  std::vector<Complex> powers(stride);
  for (int i = 1; i < stride; ++i) powers[i] = power(i);
  std::vector<Complex> terms(count);
  for (int i = 0; i < count; ++i) {
    terms[i] = i % stride == 0 ? term(i) : terms[i - i % stride] * powers[i % stride];
  }
  return terms;
}

}  // namespace undula::fft

#include "support/exact.hpp"

#include <fftw3.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numbers>

#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::test {
namespace {

using fft::Kind;

std::mutex planning;  // Only FFTW's execution is thread-safe.

int64_t stride_of(const Exact& data, size_t axis) {
  return checked_product(std::span(data.shape).subspan(axis + 1));
}

// Calls visit(value, position along the axis, stride) for each element.
void for_each_along(Exact& data, size_t axis, const auto& visit) {
  const int64_t stride = stride_of(data, axis);
  for (int64_t i = 0; i < std::ssize(data.values); ++i)
    visit(&data.values[i], i / stride % data.shape[axis], stride);
}

// `make` gets the axis and the two batch dimensions around it, in units of `unit`.
void run_fftw(Exact& data, size_t axis, int64_t unit, const auto& make) {
  const int64_t inner = stride_of(data, axis);
  const int64_t n = data.shape[axis];
  const fftwl_iodim64 along{n, inner * unit, inner * unit};
  const std::array<fftwl_iodim64, 2> batch{
      {{std::ssize(data.values) / n / inner, n * inner * unit, n * inner * unit},
       {inner, unit, unit}}};
  std::unique_lock lock(planning);
  fftwl_plan plan = make(&along, batch.data());
  lock.unlock();
  ensure(plan != nullptr, "FFTW has a plan");
  fftwl_execute(plan);
  lock.lock();
  fftwl_destroy_plan(plan);
}

void fourier(Exact& data, size_t axis, bool inverse) {
  auto* const numbers = reinterpret_cast<fftwl_complex*>(data.values.data());
  run_fftw(data, axis, 1, [&](const auto* along, const auto* batch) {
    return fftwl_plan_guru64_dft(1, along, 2, batch, numbers, numbers, inverse ? 1 : -1,
                                 FFTW_ESTIMATE);
  });
}

// Returns the length that the norms go by. The weights are those of scipy.fft.dct and dst.
int64_t real_to_real(Exact& data, size_t axis, Kind kind, bool inverse, bool orthogonal) {
  static const std::map<Kind, std::array<fftwl_r2r_kind, 2>> kKinds{
      {Kind::dct1, {FFTW_REDFT00, FFTW_REDFT00}},
      {Kind::dct2, {FFTW_REDFT10, FFTW_REDFT01}},
      {Kind::dct3, {FFTW_REDFT01, FFTW_REDFT10}},
      {Kind::dct4, {FFTW_REDFT11, FFTW_REDFT11}},
      {Kind::dst1, {FFTW_RODFT00, FFTW_RODFT00}},
      {Kind::dst2, {FFTW_RODFT10, FFTW_RODFT01}},
      {Kind::dst3, {FFTW_RODFT01, FFTW_RODFT10}},
      {Kind::dst4, {FFTW_RODFT11, FFTW_RODFT11}},
      {Kind::hartley, {FFTW_DHT, FFTW_DHT}},
      {Kind::real_to_halfcomplex, {FFTW_R2HC, FFTW_HC2R}},
      {Kind::halfcomplex_to_real, {FFTW_HC2R, FFTW_R2HC}}};
  const fftwl_r2r_kind which = kKinds.at(kind)[inverse ? 1 : 0];
  const int64_t n = data.shape[axis];
  const auto weigh = [&](fftwl_r2r_kind cosine, fftwl_r2r_kind sine, long double weight) {
    if (!orthogonal) return;
    for_each_along(data, axis, [&](auto* value, int64_t i, int64_t) {
      const bool both_ends = which == FFTW_REDFT00;
      if ((i == 0 && (both_ends || which == cosine)) ||
          (i == n - 1 && (both_ends || which == sine)))
        *value *= weight;
    });
  };
  weigh(FFTW_REDFT01, FFTW_RODFT01, std::numbers::sqrt2_v<long double>);
  auto* const numbers = reinterpret_cast<long double*>(data.values.data());
  run_fftw(data, axis, 2, [&](const auto* along, const auto* batch) {
    return fftwl_plan_guru64_r2r(1, along, 2, batch, numbers, numbers, &which, FFTW_ESTIMATE);
  });
  weigh(FFTW_REDFT10, FFTW_RODFT10, 1 / std::numbers::sqrt2_v<long double>);
  return which == FFTW_REDFT00   ? 2 * n - 2
         : which == FFTW_RODFT00 ? 2 * n + 2
         : kind >= Kind::hartley ? n
                                 : 2 * n;
}

// The other axes first, as NumPy does, then the last from the spectrum that its half implies.
void to_real(Exact& data, const fft::Transform& transform, bool inverse) {
  const auto axes = axes_of(transform);
  for (size_t i = 0; i + 1 < axes.size(); ++i) fourier(data, axes[i], inverse);
  data = data.resized(transform.shape);
  const int64_t n = transform.shape[axes.back()];
  for_each_along(data, axes.back(), [&](auto* value, int64_t k, int64_t stride) {
    if (2 * k % n == 0) value->imag(0);
    if (2 * k > n) *value = std::conj(value[(n - 2 * k) * stride]);
  });
  fourier(data, axes.back(), inverse);
  for (auto& value : data.values) value.imag(0);
}

}  // namespace

Exact Exact::resized(const Shape& wanted) const {
  if (wanted == shape) return *this;
  Exact result{wanted, decltype(values)(checked_product(wanted))};
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    int64_t place = 0;
    int64_t stride = 1;
    int64_t rest = i;
    for (size_t d = shape.size(); d-- > 0 && place >= 0; rest /= shape[d], stride *= wanted[d]) {
      place = rest % shape[d] < wanted[d] ? place + rest % shape[d] * stride : -1;
    }
    if (place >= 0) result.values[place] = values[i];
  }
  return result;
}

std::vector<size_t> axes_of(const fft::Transform& transform) {
  const auto rank = static_cast<int>(transform.shape.size());
  std::vector<size_t> axes;
  axes.reserve(rank);
  for (int i = 0; i < (transform.axes ? std::ssize(*transform.axes) : rank); ++i) {
    axes.push_back(transform.axes ? ((*transform.axes)[i] + rank) % rank : i);
  }
  return axes;
}

bool takes_reals(const fft::Transform& transform) {
  return transform.kind != Kind::complex && transform.kind != Kind::complex_to_real;
}

bool gives_reals(const fft::Transform& transform) {
  return transform.kind != Kind::complex &&
         (transform.kind != Kind::real_to_complex || transform.spectrum);
}

Shape natural_shape(const fft::Transform& transform, bool is_real) {
  Shape shape = transform.shape;
  if (!is_real && transform.kind != Kind::complex) {
    int64_t& size = shape[axes_of(transform).back()];
    size = size / 2 + 1;
  }
  return shape;
}

Exact transform_exactly(const fft::Transform& transform, Exact data, const Exact& spectrum) {
  const bool inverse = transform.direction == fft::Direction::inverse && !transform.spectrum;
  long double length = 1;
  for (const size_t axis : axes_of(transform)) {
    if (transform.kind >= Kind::dct1) {
      length *= real_to_real(data, axis, transform.kind, inverse, transform.orthogonal);
      continue;
    }
    length *= transform.shape[axis];
    if (transform.kind != Kind::complex_to_real) fourier(data, axis, inverse);
  }
  if (transform.kind == Kind::complex_to_real) to_real(data, transform, inverse);
  if (transform.kind == Kind::real_to_complex) data = data.resized(natural_shape(transform, false));
  if (transform.spectrum) {
    for (size_t i = 0; i < data.values.size(); ++i) data.values[i] *= spectrum.values[i];
    if (transform.kind == Kind::real_to_complex) to_real(data, transform, true);
    for (const size_t axis : axes_of(transform)) {
      if (transform.kind == Kind::complex) fourier(data, axis, true);
    }
  }
  const fft::Norm norm = transform.norm;
  const bool divided = transform.spectrum
                           ? norm != fft::Norm::none
                           : norm == (inverse ? fft::Norm::backward : fft::Norm::forward);
  const long double divisor = divided ? length : norm == fft::Norm::ortho ? std::sqrt(length) : 1;
  for (auto& value : data.values) value /= divisor;
  return data;
}

}  // namespace undula::test

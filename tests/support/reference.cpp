#include "support/reference.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <random>

#include "core/error.hpp"
#include "core/integers.hpp"

namespace undula::test {
namespace {

using Exact = std::vector<std::complex<long double>>;

bool is_transformed(const fft::Transform& transform, size_t d) {
  const auto rank = static_cast<int>(transform.shape.size());
  return !transform.axes ||
         std::any_of(transform.axes->begin(), transform.axes->end(),
                     [&](int axis) { return (axis + rank) % rank == static_cast<int>(d); });
}

int64_t length_of(const fft::Transform& transform) {
  int64_t length = 1;
  for (size_t d = 0; d < transform.shape.size(); ++d) {
    if (is_transformed(transform, d)) length *= transform.shape[d];
  }
  return length;
}

// Of a row-major array, in place.
void transform_exactly(const fft::Transform& transform, Exact& data) {
  std::vector<fftwl_iodim64> axes;
  std::vector<fftwl_iodim64> batch;
  int64_t stride = std::ssize(data);
  for (size_t d = 0; d < transform.shape.size(); ++d) {
    stride /= transform.shape[d];
    (is_transformed(transform, d) ? axes : batch).push_back({transform.shape[d], stride, stride});
  }
  const bool inverse = transform.direction == fft::Direction::inverse;
  auto* const numbers = reinterpret_cast<fftwl_complex*>(data.data());
  static std::mutex mutex;  // Only FFTW's execution is thread-safe.
  std::unique_lock lock(mutex);
  fftwl_plan plan = fftwl_plan_guru64_dft(
      static_cast<int>(axes.size()), axes.data(), static_cast<int>(batch.size()), batch.data(),
      numbers, numbers, inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  lock.unlock();
  fftwl_execute(plan);
  lock.lock();
  fftwl_destroy_plan(plan);
  lock.unlock();
  const auto length = static_cast<long double>(length_of(transform));
  const long double divisor =
      transform.norm == fft::Norm::ortho                                       ? std::sqrt(length)
      : transform.norm == (inverse ? fft::Norm::backward : fft::Norm::forward) ? length
                                                                               : 1;
  for (auto& value : data) value /= divisor;
}

// Where each element of a row-major array lies in a strided one that starts at its lowest address.
struct Layout {
  std::vector<int64_t> places{0};
  int64_t size = 0;

  Layout(const std::vector<int64_t>& shape, const std::vector<int64_t>& strides) {
    for (size_t d = shape.size(); d-- > 0;) {
      const int64_t inner = std::ssize(places);
      const int64_t stride = strides.empty() ? inner : strides[d];
      for (int64_t i = inner; i < inner * shape[d]; ++i)
        places.push_back(places[i - inner] + stride);
    }
    const int64_t lowest = *std::min_element(places.begin(), places.end());
    for (int64_t& place : places) place -= lowest;
    size = *std::max_element(places.begin(), places.end()) + 1;
  }
};

template <class T>
double pooled_error(const fft::Transform& transform, const Device& device, const Runner& run) {
  using Array = std::vector<std::complex<T>>;
  constexpr std::complex<T> kGap{1e30F, -1e30F};
  const Layout from(transform.shape, transform.input_strides);
  const Layout to(transform.shape, transform.output_strides);
  const int64_t count = std::ssize(from.places);
  std::mt19937_64 random(count);
  std::normal_distribution<T> gaussian;
  long double error = 0;
  long double size = 0;
  for (int64_t pooled = 0; pooled < 4096; pooled += count) {
    Array input(from.size, kGap);
    for (const int64_t place : from.places) input[place] = {gaussian(random), gaussian(random)};
    Array output(to.size, kGap);
    const Buffer in(device, std::as_bytes(std::span(input)));
    const Buffer out = transform.in_place ? in : Buffer(device, std::as_bytes(std::span(output)));
    const int bytes = complex_bytes(transform.precision);
    run(in.pointer() + from.places[0] * bytes, out.pointer() + to.places[0] * bytes);
    out.download(std::as_writable_bytes(std::span(output)));
    if (!transform.in_place) {
      Array after(from.size);
      in.download(std::as_writable_bytes(std::span(after)));
      ensure(after == input, "the input is left as it was");
    }
    ensure(std::count(output.begin(), output.end(), kGap) == to.size - count,
           "every element is written, and no gap");
    Exact exact(count);
    for (int64_t i = 0; i < count; ++i) exact[i] = input[from.places[i]];
    transform_exactly(transform, exact);
    for (int64_t i = 0; i < count; ++i) {
      error += std::norm(std::complex<long double>(output[to.places[i]]) - exact[i]);
      size += std::norm(exact[i]);
    }
  }
  return static_cast<double>(std::sqrt(error / size));
}

}  // namespace

double error_bound(const fft::Transform& transform) {
  const int64_t length = length_of(transform);
  const double unit = transform.precision == Precision::float32 ? 0x1p-24 : 0x1p-53;
  return (largest_prime_factor(length) <= 13 ? 1.2 : 3) * unit *
         std::sqrt(std::log2(std::max(4.0, static_cast<double>(length))));
}

double measured_error(const fft::Transform& transform, const Device& device, const Runner& run) {
  return transform.precision == Precision::float32 ? pooled_error<float>(transform, device, run)
                                                   : pooled_error<double>(transform, device, run);
}

double share_of_bound(const fft::Transform& transform, const Device& device,
                      const fft::Options& options) {
  const fft::Plan plan(transform, device, options);
  const auto run = [&](DevicePointer in, DevicePointer out) { plan.execute(in, out); };
  return measured_error(transform, device, run) / error_bound(transform);
}

std::string describe(const fft::Transform& t) {
  return fmt::format("f{} shape ({}) axes ({}) strides ({}) to ({}){}{} norm {}",
                     8 * real_bytes(t.precision), fmt::join(t.shape, ","),
                     fmt::join(t.axes.value_or(std::vector<int>()), ","),
                     fmt::join(t.input_strides, ","), fmt::join(t.output_strides, ","),
                     t.direction == fft::Direction::inverse ? " inverse" : "",
                     t.in_place ? " in place" : "", static_cast<int>(t.norm));
}

}  // namespace undula::test

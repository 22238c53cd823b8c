#include "support/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/elements.hpp"
#include "core/error.hpp"
#include "core/integers.hpp"
#include "support/exact.hpp"

namespace undula::test {
namespace {

// One of a transform's arrays, on the host and on the device.
class Array {
 public:
  Array(const Shape& shape, const fft::Layout& layout, bool is_real, Precision precision,
        bool unaligned)
      : shape_(shape),
        element_(layout.element),
        unit_(element_bytes(element_, precision)),
        imaginary_(is_real ? 0 : layout.imaginary_offset.value_or(1)) {
    const int64_t scale = is_real || layout.imaginary_offset ? 1 : 2;
    for (size_t d = shape.size(); d-- > 0;) {
      const int64_t inner = std::ssize(places_);
      const int64_t stride = scale * (layout.strides.empty() ? inner : layout.strides[d]);
      for (int64_t i = inner; i < inner * shape[d]; ++i)
        places_.push_back(places_[i - inner] + stride);
    }
    const int64_t lowest =
        *std::min_element(places_.begin(), places_.end()) + std::min<int64_t>(imaginary_, 0);
    for (int64_t& place : places_) place += round_up(-lowest, 2) + (unaligned ? 1 : 0);
    const int64_t highest =
        *std::max_element(places_.begin(), places_.end()) + std::max<int64_t>(imaginary_, 0);
    bytes.assign((highest + 1) * unit_, std::byte{0x7b});
  }

  void set(const std::function<std::complex<double>(size_t)>& value) {
    for (size_t i = 0; i < places_.size(); ++i) {
      const std::complex<double> number = value(i);
      put(places_[i] + imaginary_, number.imag());
      put(places_[i], number.real());
    }
  }

  Exact get() const {
    Exact exact{shape_, {}};
    for (const int64_t place : places_)
      exact.values.emplace_back(at(place), imaginary_ == 0 ? 0 : at(place + imaginary_));
    return exact;
  }

  DevicePointer upload(const Device& device) {
    return buffer.emplace(device, bytes).pointer() + places_[0] * unit_;
  }

  // The most that storing a number can change it by. A saturated one is not told from the limit.
  long double rounding_of(long double value) const {
    if (element_ == Element::native) return 0;
    if (element_ <= Element::bfloat16)
      return std::max(0x1p-25L,
                      std::abs(value) * (element_ == Element::float16 ? 0x1p-11L : 0x1p-8L));
    const auto [low, high] = range_of(element_);
    return std::max({0.5L, value - high, low - value});
  }

  std::vector<std::byte> bytes;
  std::optional<Buffer> buffer;

 private:
  void put(int64_t place, double value) {
    const auto single = static_cast<float>(value);
    if (element_ != Element::native) return encode(element_, single, &bytes[place * unit_]);
    std::memcpy(&bytes[place * unit_], unit_ == 4 ? static_cast<const void*>(&single) : &value,
                unit_);
  }

  double at(int64_t place) const {
    if (element_ != Element::native) return decode(element_, &bytes[place * unit_]);
    float single = 0;
    double value = 0;
    std::memcpy(unit_ == 4 ? static_cast<void*>(&single) : &value, &bytes[place * unit_], unit_);
    return unit_ == 4 ? single : value;
  }

  Shape shape_;
  Element element_;
  int unit_;
  int64_t imaginary_;
  std::vector<int64_t> places_{0};
};

class Trial {
 public:
  Trial(const fft::Transform& transform, const Device& device, bool unaligned)
      : transform_(transform),
        device_(device),
        unaligned_(unaligned),
        random_(checked_product(transform.shape)) {}

  // Returns how many samples it has added.
  int64_t add(const Runner& run) {
    const fft::Transform& t = transform_;
    const Shape taken = natural_shape(t, takes_reals(t));
    const Shape stored = t.input.shape.empty() ? taken : t.input.shape;
    const Shape kept = t.output.shape.empty() ? natural_shape(t, gives_reals(t)) : t.output.shape;
    Array in(stored, t.input, takes_reals(t), t.precision, unaligned_);
    Array out(kept, t.output, gives_reals(t) || t.result != fft::Result::value, t.precision,
              unaligned_);
    fill(in, t.input.element >= Element::int16 ? 20 : 1);
    fft::Extras extras;
    Exact data = in.get();
    multiply(data, factors(t.input.multiplier, stored, extras.input_multiplier));
    const Exact spectrum = factors(t.spectrum, natural_shape(t, false), extras.spectrum);
    data = transform_exactly(t, data.resized(taken), spectrum).resized(kept);
    multiply(data, factors(t.output.multiplier, kept, extras.output_multiplier));

    if (t.in_place) in.bytes.resize(std::max(in.bytes.size(), out.bytes.size()));
    if (t.in_place) out.bytes = in.bytes;
    Array untouched = out;
    const DevicePointer from = in.upload(device_);
    run(from, t.in_place ? from : out.upload(device_), extras);
    (t.in_place ? in : out).buffer->download(out.bytes);
    compare(out, data);
    if (!t.in_place) {
      std::vector<std::byte> after(in.bytes.size());
      in.buffer->download(after);
      ensure(after == in.bytes, "the input is left as it was");
    }
    for (Array* array : {&out, &untouched}) array->set([](size_t) { return 0; });
    ensure(out.bytes == untouched.bytes || (t.in_place && takes_reals(t) != gives_reals(t)),
           "no gap is written");
    return std::ssize(data.values);
  }

  double error() const { return error_ == 0 ? 0 : static_cast<double>(std::sqrt(error_ / size_)); }

 private:
  void fill(Array& array, double size) {
    std::normal_distribution<double> gaussian(0, size);
    array.set([&](size_t) { return std::complex<double>{gaussian(random_), gaussian(random_)}; });
  }

  Exact factors(const std::optional<fft::Multiplier>& multiplier, const Shape& shape,
                DevicePointer& pointer) {
    if (!multiplier) return {};
    Array array(shape, {multiplier->strides}, !multiplier->is_complex, transform_.precision,
                unaligned_);
    fill(array, 1);
    pointer = array.upload(device_);
    operands_.push_back(*array.buffer);
    return array.get();
  }

  static void multiply(Exact& data, const Exact& factors) {
    for (size_t i = 0; i < factors.values.size(); ++i) data.values[i] *= factors.values[i];
  }

  void compare(const Array& out, const Exact& exact) {
    const Exact got = out.get();
    for (size_t i = 0; i < exact.values.size(); ++i) {
      std::complex<long double> expected = exact.values[i];
      if (transform_.result == fft::Result::magnitude) expected = std::abs(expected);
      if (transform_.result == fft::Result::power) expected = std::norm(expected);
      for (const auto& [a, b] : {std::pair{got.values[i].real(), expected.real()},
                                 {got.values[i].imag(), expected.imag()}}) {
        const long double excess = std::abs(a - b) - out.rounding_of(b);
        error_ += excess <= 0 ? 0 : excess * excess;
        size_ += b * b;
      }
    }
  }

  const fft::Transform& transform_;
  const Device& device_;
  bool unaligned_;
  std::mt19937_64 random_;
  std::vector<Buffer> operands_;
  long double error_ = 0, size_ = 0;
};

}  // namespace

double error_bound(const fft::Transform& t) {
  int64_t length = 1;
  for (const size_t axis : axes_of(t)) length *= t.shape[axis];
  const double unit = t.precision == Precision::float32 ? 0x1p-24 : 0x1p-53;
  const bool is_trigonometric = t.kind >= fft::Kind::dct1 && t.kind <= fft::Kind::dst4;
  const bool is_fused =
      t.spectrum || t.input.multiplier || t.output.multiplier || t.result != fft::Result::value;
  // Squaring a number doubles its relative error.
  return (t.result == fft::Result::power ? 2 : 1) * (largest_prime_factor(length) <= 13 ? 1.2 : 3) *
         (is_trigonometric || is_fused ? 2 : 1) * unit *
         std::sqrt(std::log2(std::max(4.0, static_cast<double>(length))));
}

double measured_error(const fft::Transform& transform, const Device& device, const Runner& run,
                      bool unaligned) {
  Trial trial(transform, device, unaligned);
  for (int64_t pooled = 0; pooled < 4096;) pooled += trial.add(run);
  return trial.error();
}

double share_of_bound(const fft::Transform& transform, const Device& device,
                      const fft::Options& options, bool unaligned) {
  const fft::Plan plan(transform, device, options);
  const auto run = [&](DevicePointer in, DevicePointer out, const fft::Extras& extras) {
    plan.execute(in, out, {}, extras);
  };
  return measured_error(transform, device, run, unaligned) / error_bound(transform);
}

std::string describe(const fft::Transform& t) {
  const auto multiplier = [](const std::optional<fft::Multiplier>& m) {
    return m ? fmt::format(" times {}({})", m->is_complex ? "complex" : "real",
                           fmt::join(m->strides, ","))
             : "";
  };
  const auto layout = [&](const fft::Layout& l) {
    return fmt::format("{{({}) by ({}) element {} split {}{}}}", fmt::join(l.shape, ","),
                       fmt::join(l.strides, ","), static_cast<int>(l.element),
                       l.imaginary_offset.value_or(0), multiplier(l.multiplier));
  };
  return fmt::format("f{} kind {} ({}) axes ({}) {} to {}{} norm {} result {}{}{}{}",
                     8 * real_bytes(t.precision), static_cast<int>(t.kind), fmt::join(t.shape, ","),
                     fmt::join(axes_of(t), ","), layout(t.input), layout(t.output),
                     multiplier(t.spectrum), static_cast<int>(t.norm), static_cast<int>(t.result),
                     t.direction == fft::Direction::inverse ? " inverse" : "",
                     t.in_place ? " in place" : "", t.orthogonal ? " orthogonal" : "");
}

}  // namespace undula::test

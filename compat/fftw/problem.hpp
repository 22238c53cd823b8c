#pragma once

#include <array>
#include <undula/fft.hpp>

// FFTW 3's interface, as its manual describes it.
namespace undula::compat::fftw {

inline constexpr unsigned kExhaustive = 1U << 3;
inline constexpr unsigned kPreserveInput = 1U << 4;
inline constexpr unsigned kPatient = 1U << 5;
inline constexpr unsigned kEstimate = 1U << 6;
inline constexpr unsigned kWisdomOnly = 1U << 21;

// The guru interface's dimension. Strides count elements, or reals in a split array.
template <class Integer>
struct Dimension {
  Integer size, in_stride, out_stride;
};
using Dimensions = std::vector<Dimension<std::int64_t>>;

enum class Form { complex, real_to_complex, complex_to_real, real_to_real };

// The starts of the real parts and, only in a split array, of the imaginary ones.
struct Arrays {
  void *in, *out;
  void *in_imaginary = nullptr, *out_imaginary = nullptr;

  bool is_in_place() const {
    return in == out ||
           (in_imaginary != nullptr && (in_imaginary == out || in_imaginary == out_imaginary)) ||
           (out_imaginary != nullptr && out_imaginary == in);
  }
};

struct Problem {
  Precision precision;
  Form form;
  Dimensions axes, batch;
  Arrays arrays;
  unsigned flags;
  int sign = -1;
  std::vector<int> kinds{};  // From real to real, for each axis.

  // Whether the manual allows it.
  bool is_valid() const;
  bool is_empty() const;
  // Out of place, from the input to the output. Any others follow in place on the output.
  std::vector<fft::Transform> transforms() const;
};

// One array of the advanced interface.
struct Embedding {
  const int* sizes;
  int stride, distance;
};

// The dimensions that the advanced interface means. They are invalid if the rank is.
std::array<Dimensions, 2> embedded(Form form, int rank, const int* sizes, int count, Embedding in,
                                   Embedding out, bool is_in_place);

}  // namespace undula::compat::fftw

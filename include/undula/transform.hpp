#pragma once

#include <cstdint>
#include <optional>
#include <undula/precision.hpp>
#include <vector>

namespace undula::fft {

/// The cosine and sine transforms are SciPy's and FFTW's. Over several axes, the transforms from
/// real to real are applied to each in turn.
enum class Kind {
  complex,
  real_to_complex,  ///< The last of the axes has n / 2 + 1 points in the output.
  complex_to_real,  ///< Likewise in the input. What a real signal cannot have is ignored.
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4,
  hartley,
  real_to_halfcomplex,  ///< Gives Re X[0], ..., Re X[n / 2], Im X[(n - 1) / 2], ..., Im X[1].
  halfcomplex_to_real,
};

/// For the first three kinds, the sign in the exponent, which is negative going forward. For the
/// others, `inverse` means the transform that undoes the kind.
enum class Direction { forward, inverse };

/// Which direction is divided by the length, as in NumPy. `ortho` divides both by its square root.
enum class Norm { backward, ortho, forward, none };

/// What is stored of each output.
enum class Result { value, magnitude, power };

/// An array of factors in the working precision, given with each execution.
struct Multiplier {
  bool is_complex = false;
  /// In its own elements, one for each axis. Along an axis whose stride is 0 it is shared.
  std::vector<std::int64_t> strides;
};

/// How an input or output lies in memory.
struct Layout {
  /// In elements, one for each axis, and may be negative. Row-major if left empty.
  std::vector<std::int64_t> strides{};
  /// Left empty, what the transform takes or gives. A smaller input is padded with zeros, a larger
  /// one is cut short, and a smaller output keeps the first points.
  std::vector<std::int64_t> shape{};
  Element element = Element::native;
  /// For split complex numbers, how many real numbers each imaginary part lies after its real part.
  /// Strides then count real numbers.
  std::optional<std::int64_t> imaginary_offset{};
  /// A window on an input, or a weight on an output. It has this array's shape.
  std::optional<Multiplier> multiplier{};
  /// For an input, that it has real numbers although the kind takes complex ones.
  bool is_real = false;
};

inline constexpr int kMaxRank = 64;
inline constexpr std::int64_t kMaxLength = std::int64_t{1} << 31;  ///< Of one transformed axis.

/// A transform of an array. Axes that are not transformed form the batch.
struct Transform {
  /// Where one side is real, its shape.
  std::vector<std::int64_t> shape;
  /// Negative ones count from the end. All of them, if this is left out.
  std::optional<std::vector<int>> axes{};
  Precision precision = Precision::float32;
  Direction direction = Direction::forward;
  Norm norm = Norm::backward;
  /// Whether the output overwrites the input. Otherwise the input is never changed.
  bool in_place = false;
  Kind kind = Kind::complex;
  Layout input{};
  Layout output{};
  Result result = Result::value;
  /// Weights the ends of cosine and sine transforms so that Norm::ortho makes them orthogonal.
  bool orthogonal = false;
  /// Makes this inverse(forward(x) * spectrum), in which any norm but `none` divides by the length.
  /// The kind is complex or real_to_complex, and the output is of the input's form.
  std::optional<Multiplier> spectrum{};
};

}  // namespace undula::fft

#pragma once

namespace undula {

enum class Precision { float32, float64 };

/// The size of one real number.
constexpr int real_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// The size of one complex number.
constexpr int complex_bytes(Precision precision) { return 2 * real_bytes(precision); }

/// How real numbers are stored. All but `native` go with float32 arithmetic. Stores round to the
/// nearest, and integers saturate.
enum class Element { native, float16, bfloat16, int16, int8, uint8 };

constexpr int element_bytes(Element element, Precision precision) {
  return element == Element::native ? real_bytes(precision) : element < Element::int8 ? 2 : 1;
}

}  // namespace undula

#pragma once

namespace undula {

enum class Precision { float32, float64 };

/// The size of one real number.
constexpr int real_bytes(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// The size of one complex number.
constexpr int complex_bytes(Precision precision) { return 2 * real_bytes(precision); }

}  // namespace undula

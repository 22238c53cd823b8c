#pragma once

#include <istream>
#include <optional>
#include <string>
#include <undula/precision.hpp>

namespace undula::io {

// How a file stores numbers, and what they become: (stored - middle) * scale.
struct NumberType {
  // `kind` is NumPy's letter: b, i, u or f. There is none for a type that does not exist.
  static std::optional<NumberType> of(char kind, int real_bytes, bool is_complex,
                                      bool is_big_endian);

  int element_bytes() const { return real_bytes * (is_complex ? 2 : 1); }
  // Gives the bytes that it has read, which are fewer than the elements' only at the end.
  std::int64_t read(std::istream& stream, std::byte* into, std::int64_t elements) const;

  char kind;
  int real_bytes;
  bool is_complex, is_big_endian;
  Precision precision;
  double middle = 0, scale = 1;
};

}  // namespace undula::io

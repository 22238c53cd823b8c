#include "io/recording.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/error.hpp"
#include "core/integers.hpp"
#include "io/npy.hpp"

namespace undula::io {

int64_t Recording::read(std::byte* into, int64_t elements) {
  const int parts = is_paired_ ? 2 : 1;
  return naming(name, [&] { return read_elements(into, elements * parts) / parts; });
}

Array Recording::read_all() {
  if (shape.empty() || shape[0] != kUnknown) {
    Array array = Array::allocate(shape, fortran_order, precision, is_complex);
    const int64_t count = checked_product(shape);
    require(read(array.bytes().data(), count) == count,
            "{}: the file is truncated: it should have {} samples", name,
            shape.empty() ? 1 : shape[0]);
    return array;
  }
  const int64_t each = shape[1] * ceil_div(1 << 18, shape[1]);
  std::vector<std::vector<std::byte>> pieces;
  int64_t total = 0;
  for (int64_t got = each; got == each; total += got) {
    got = read(pieces.emplace_back(each * element_bytes()).data(), each);
    pieces.back().resize(got * element_bytes());
  }
  shape[0] = total / shape[1];
  Array array = Array::allocate(shape, false, precision, is_complex);
  std::byte* next = array.bytes().data();
  for (auto& piece : pieces) {
    next = std::copy(piece.begin(), piece.end(), next);
    piece = std::vector<std::byte>();
  }
  return array;
}

void Recording::pair_up() {
  require(!is_complex, "{} already holds complex numbers", name);
  const bool is_series = kind == Kind::series;
  require(
      !shape.empty() && !fortran_order && (is_series ? shape.back() % 2 == 0 : shape.back() == 2),
      "{}: I and Q must be pairs of channels, or a last axis of 2 in row-major order", name);
  is_series ? static_cast<void>(shape.back() /= 2) : shape.pop_back();
  is_paired_ = is_complex = true;
  channel_names.clear();
}

}  // namespace undula::io

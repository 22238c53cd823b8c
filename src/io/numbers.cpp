#include "io/numbers.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "core/elements.hpp"
#include "core/error.hpp"

namespace undula::io {
namespace {

// IEEE binary16. This converts in vectors, where std::float16_t calls a function for each number.
struct Half {
  std::uint16_t bits;

  explicit operator float() const { return from_half(bits); }
  explicit operator double() const { return from_half(bits); }
};

template <class Stored, class T>
int64_t read_as(const NumberType& type, std::istream& stream, T* into, int64_t count) {
  constexpr auto kBytes = static_cast<int64_t>(sizeof(Stored));
  const auto read = [&](void* to, int64_t numbers) {
    char* const bytes = static_cast<char*>(to);
    const int64_t got = stream.read(bytes, numbers * kBytes).gcount();
    if (stream.bad()) fail(ErrorKind::io, "reading failed");
    for (int64_t i = 0; type.is_big_endian && i < got / kBytes; ++i)
      std::reverse(bytes + i * kBytes, bytes + (i + 1) * kBytes);
    return got;
  };
  if constexpr (std::is_same_v<Stored, T>) return read(into, count);
  std::vector<Stored> piece(std::min<int64_t>(count, 1 << 15));
  const auto middle = static_cast<T>(type.middle);
  const auto scale = static_cast<T>(type.scale);
  int64_t bytes = 0;
  while (bytes < count * kBytes && stream) {
    T* const to = into + bytes / kBytes;
    const int64_t got = read(piece.data(), std::min(std::ssize(piece), count - bytes / kBytes));
    const Stored* const from = piece.data();
#pragma omp simd
    for (int64_t i = 0; i < got / kBytes; ++i) to[i] = (static_cast<T>(from[i]) - middle) * scale;
    bytes += got;
  }
  return bytes;
}

template <class Stored>
int64_t read_stored(const NumberType& type, std::istream& stream, std::byte* into, int64_t count) {
  return type.precision == Precision::float32
             ? read_as<Stored>(type, stream, reinterpret_cast<float*>(into), count)
             : read_as<Stored>(type, stream, reinterpret_cast<double*>(into), count);
}

const std::map<std::pair<char, int>, decltype(&read_stored<float>)>& readers() {
  static const std::map<std::pair<char, int>, decltype(&read_stored<float>)> kReaders{
      {{'b', 1}, read_stored<std::uint8_t>},  {{'i', 1}, read_stored<std::int8_t>},
      {{'u', 1}, read_stored<std::uint8_t>},  {{'i', 2}, read_stored<std::int16_t>},
      {{'u', 2}, read_stored<std::uint16_t>}, {{'i', 4}, read_stored<std::int32_t>},
      {{'u', 4}, read_stored<std::uint32_t>}, {{'i', 8}, read_stored<std::int64_t>},
      {{'u', 8}, read_stored<std::uint64_t>}, {{'f', 2}, read_stored<Half>},
      {{'f', 4}, read_stored<float>},         {{'f', 8}, read_stored<double>}};
  return kReaders;
}

}  // namespace

std::optional<NumberType> NumberType::of(char kind, int real_bytes, bool is_complex,
                                         bool is_big_endian) {
  if (!readers().contains({kind, real_bytes})) return std::nullopt;
  const bool fits_single = real_bytes <= (kind == 'f' ? 4 : 2);
  return {{kind, real_bytes, is_complex, is_big_endian,
           fits_single ? Precision::float32 : Precision::float64}};
}

int64_t NumberType::read(std::istream& stream, std::byte* into, int64_t elements) const {
  return readers().at({kind, real_bytes})(*this, stream, into, elements * (is_complex ? 2 : 1));
}

}  // namespace undula::io

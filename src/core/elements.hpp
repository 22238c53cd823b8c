#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <undula/precision.hpp>

// Numbers that are stored in fewer bits than arithmetic has.
namespace undula {

struct IntegerRange {
  int low, high;
};

constexpr IntegerRange range_of(Element element) {
  if (element == Element::int16) return {-32768, 32767};
  return element == Element::int8 ? IntegerRange{-128, 127} : IntegerRange{0, 255};
}

inline float from_half(std::uint16_t bits) {
  const std::uint32_t size = (bits & 0x7fffU) << 13;
  const float value = size >= 0x0f800000 ? std::bit_cast<float>(size | 0x7f800000)
                                         : std::bit_cast<float>(size) * 0x1p112F;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (bits & 0x8000U) << 16);
}

// Drops the low bits of a number, rounding to the nearest and ties to even.
constexpr std::uint32_t round_off(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

inline std::uint16_t to_half(float value) {
  const float size = std::abs(value);
  const std::uint32_t bits =
      std::isnan(value) ? 0x7e00
      : size < 0x1p-14F
          ? static_cast<std::uint32_t>(std::nearbyint(size * 0x1p24F))
          : std::min(0x7c00U, round_off(std::bit_cast<std::uint32_t>(size) - (112U << 23), 13));
  return static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000 : 0));
}

// `element` is not Element::native.
inline float decode(Element element, const std::byte* place) {
  if (element == Element::int8) return static_cast<std::int8_t>(*place);
  if (element == Element::uint8) return static_cast<std::uint8_t>(*place);
  std::uint16_t bits = 0;
  std::memcpy(&bits, place, sizeof bits);
  if (element == Element::int16) return static_cast<std::int16_t>(bits);
  return element == Element::float16 ? from_half(bits)
                                     : std::bit_cast<float>(std::uint32_t{bits} << 16);
}

inline void encode(Element element, float value, std::byte* place) {
  static_assert(std::endian::native == std::endian::little);
  std::uint32_t bits = 0;
  if (element == Element::float16) {
    bits = to_half(value);
  } else if (element == Element::bfloat16) {
    bits = std::isnan(value) ? 0x7fc0 : round_off(std::bit_cast<std::uint32_t>(value), 16);
  } else {
    const auto [low, high] = range_of(element);
    bits = static_cast<std::uint32_t>(
        std::lrint(std::fmin(std::fmax(value, static_cast<float>(low)), static_cast<float>(high))));
  }
  std::memcpy(place, &bits, element_bytes(element, Precision::float32));
}

}  // namespace undula

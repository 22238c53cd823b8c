#pragma once

#include <array>

#include "core/elements.hpp"

// Rectangles of a tile whose numbers lie at even distances in memory, though not side by side.
namespace undula::fft::cpu {

// A linear function of a tile's row and lane.
struct Slope {
  std::int64_t start = 0, row = 0, lane = 0;

  std::int64_t operator()(std::int64_t r, std::int64_t l) const {
    return start + r * row + l * lane;
  }
  Slope operator+(const Slope& b) const { return {start + b.start, row + b.row, lane + b.lane}; }
  Slope operator*(std::int64_t k) const { return {start * k, row * k, lane * k}; }
};

struct Patch {
  std::int64_t row, rows, lane, lanes;

  std::array<std::int64_t, 2> range(const Slope& slope) const {
    const auto [low_row, high_row] = std::minmax({std::int64_t{0}, slope.row * (rows - 1)});
    const auto [low_lane, high_lane] = std::minmax({std::int64_t{0}, slope.lane * (lanes - 1)});
    return {slope(row, lane) + low_row + low_lane, slope(row, lane) + high_row + high_lane};
  }

  // Cut the way in which the slope, which must vary over it, varies most.
  std::array<Patch, 2> halves(const Slope& slope) const {
    if (std::abs(slope.row) * (rows - 1) > std::abs(slope.lane) * (lanes - 1))
      return {{{row, rows / 2, lane, lanes}, {row + rows / 2, rows - rows / 2, lane, lanes}}};
    return {{{row, rows, lane, lanes / 2}, {row, rows, lane + lanes / 2, lanes - lanes / 2}}};
  }
};

// Between memory[offset(row, lane)] and tile[places[row] + lane].
template <bool kStore, class T, class Offset>
void copy_patch(const Patch patch, bool rows_are_nearer, Element element, std::byte* memory,
                const Offset offset, T* tile, const long* places) {
  const auto copy = [=]<Element kElement>() {
    const auto one = [=](std::int64_t row, std::int64_t lane, T& held) {
      if constexpr (kElement == Element::native) {
        T& number = reinterpret_cast<T*>(memory)[offset(row, lane)];
        (kStore ? number : held) = kStore ? held : number;
      } else {
        std::byte* const number = memory + offset(row, lane) * element_bytes(kElement, {});
        kStore ? encode(kElement, held, number) : void(held = decode(kElement, number));
      }
    };
    if (rows_are_nearer) {
      for (std::int64_t lane = patch.lane; lane < patch.lane + patch.lanes; ++lane) {
#pragma GCC unroll 4
        for (std::int64_t row = patch.row; row < patch.row + patch.rows; ++row)
          one(row, lane, tile[places[row] + lane]);
      }
      return;
    }
    for (std::int64_t row = patch.row; row < patch.row + patch.rows; ++row) {
      T* const vector = tile + places[row];
#pragma GCC unroll 4
      for (std::int64_t lane = patch.lane; lane < patch.lane + patch.lanes; ++lane)
        one(row, lane, vector[lane]);
    }
  };
  // Narrow numbers go with float32 alone.
  if constexpr (std::is_same_v<T, float>) {
    switch (element) {
      case Element::float16: return copy.template operator()<Element::float16>();
      case Element::bfloat16: return copy.template operator()<Element::bfloat16>();
      case Element::int16: return copy.template operator()<Element::int16>();
      case Element::int8: return copy.template operator()<Element::int8>();
      case Element::uint8: return copy.template operator()<Element::uint8>();
      case Element::native: break;
    }
  }
  copy.template operator()<Element::native>();
}

}  // namespace undula::fft::cpu

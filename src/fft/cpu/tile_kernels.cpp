#include "fft/cpu/tile_kernels.hpp"

#include <algorithm>

#include "runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fft/cpu/tile_kernels.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fft::cpu::HWY_NAMESPACE {
namespace {

using namespace runtime::HWY_NAMESPACE;
using std::int64_t;

template <class T>
using Tag = hn::ScalableTag<T>;

template <class T>
constexpr int kWidth = kLanes<Tag<T>>;

template <class T>
void load_across(T* memory, T* tile, const Block& given) {
  const Block block = given;
  const Tag<T> d;
  constexpr int kCount = kWidth<T>;
  const int low = std::min(2 * block.lanes, kCount);
  for (int64_t row = 0; row < block.rows; ++row, memory += block.row_step) {
    if (block.parts == 1) {
      hn::Store(load_first(d, memory, block.lanes), d, tile + block.places[row]);
      continue;
    }
    Pair<Tag<T>> point{hn::Undefined(d), hn::Undefined(d)};
    if (block.imaginary != 1) {
      point = {load_first(d, memory, block.lanes),
               load_first(d, memory + block.imaginary, block.lanes)};
    } else if (block.lanes == kCount) {
      point = load_pairs(d, memory);
    } else {
      alignas(64) T whole[2 * kCount];
      hn::Store(load_first(d, memory, low), d, whole);
      hn::Store(load_first(d, memory + kCount, 2 * block.lanes - low), d, whole + kCount);
      point = load_pairs(d, whole);
    }
    hn::Store(point.x, d, tile + block.places[row]);
    hn::Store(point.y, d, tile + block.places[row] + kCount);
  }
}

template <class T>
void store_across(T* memory, T* tile, const Block& given) {
  const Block block = given;
  const Tag<T> d;
  constexpr int kCount = kWidth<T>;
  const int low = std::min(2 * block.lanes, kCount);
  for (int64_t row = 0; row < block.rows; ++row, memory += block.row_step) {
    const auto re = hn::Load(d, tile + block.places[row]);
    if (block.parts == 1) {
      store_first(d, re, memory, block.lanes);
      continue;
    }
    const auto im = hn::Load(d, tile + block.places[row] + kCount);
    if (block.imaginary != 1) {
      store_first(d, re, memory, block.lanes);
      store_first(d, im, memory + block.imaginary, block.lanes);
    } else if (block.lanes == kCount) {
      store_pairs(d, re, im, memory);
    } else {
      alignas(64) T whole[2 * kCount];
      store_pairs(d, re, im, whole);
      store_first(d, hn::Load(d, whole), memory, low);
      store_first(d, hn::Load(d, whole + kCount), memory + kCount, 2 * block.lanes - low);
    }
  }
}

// Moves `count` adjacent numbers of each lane. With pairs, they alternate between the parts of a
// row; otherwise each is in a row of its own.
template <bool kStore, bool kPairs, bool kWhole, class T>
HWY_INLINE void move_square(T* memory, T* tile, const long* places, const long* starts, int lanes,
                            int count) {
  const Tag<T> d;
  const auto place = [&](int i) HWY_ATTR {
    return kPairs ? tile + places[i / 2] + i % 2 * kWidth<T> : tile + places[i];
  };
  if constexpr (kStore) {
    const auto row = [&](int i)
                         HWY_ATTR { return hn::Load(d, place(kWhole || i < count ? i : 0)); };
    transpose(d, row, [&](int lane, hn::Vec<Tag<T>> numbers) HWY_ATTR {
      if (kWhole) return hn::StoreU(numbers, d, memory + starts[lane]);
      if (lane < lanes) store_first(d, numbers, memory + starts[lane], count);
    });
  } else {
    const auto row = [&](int lane) HWY_ATTR {
      if (kWhole) return hn::LoadU(d, memory + starts[lane]);
      return lane < lanes ? load_first(d, memory + starts[lane], count) : hn::Zero(d);
    };
    transpose(d, row, [&](int i, hn::Vec<Tag<T>> numbers) HWY_ATTR {
      if (kWhole || i < count) hn::Store(numbers, d, place(i));
    });
  }
}

template <bool kStore, bool kPairs, class T>
HWY_NOINLINE HWY_FLATTEN void move_strip(T* memory, T* tile, const Block& given) {
  const Block block = given;
  constexpr int kCount = kWidth<T>;
  constexpr int kPerRow = kPairs ? 2 : 1;
  const int64_t numbers = kPerRow * block.rows;
  int64_t done = 0;
  for (; block.lanes == kCount && done + kCount <= numbers; done += kCount) {
    move_square<kStore, kPairs, true>(memory + done, tile, block.places + done / kPerRow,
                                      block.lane_starts, kCount, kCount);
  }
  for (; done < numbers; done += kCount) {
    move_square<kStore, kPairs, false>(memory + done, tile, block.places + done / kPerRow,
                                       block.lane_starts, block.lanes,
                                       static_cast<int>(std::min<int64_t>(kCount, numbers - done)));
  }
}

template <bool kStore, class T>
void move_along(T* memory, T* tile, const Block& block) {
  if (block.parts == 1) return move_strip<kStore, false>(memory, tile, block);
  if (block.imaginary == 1) return move_strip<kStore, true>(memory, tile, block);
  move_strip<kStore, false>(memory, tile, block);
  move_strip<kStore, false>(memory + block.imaginary, tile + kWidth<T>, block);
}

template <bool kByRows, class T>
void multiply(T* tile, int64_t rows, const T* factors, int64_t step) {
  const Tag<T> d;
  constexpr int kCount = kWidth<T>;
  for (int64_t row = 0; row < rows; ++row, tile += 2 * kCount, factors += step) {
    const auto w = kByRows ? Pair<Tag<T>>{hn::Load(d, factors), hn::Load(d, factors + kCount)}
                           : repeat_pair(d, factors);
    const auto product = multiply_pairs<Tag<T>>({hn::Load(d, tile), hn::Load(d, tile + kCount)}, w);
    hn::Store(product.x, d, tile);
    hn::Store(product.y, d, tile + kCount);
  }
}

template <class T>
void multiply_parts(T* tile, int64_t rows, const T* factors, int64_t step) {
  const Tag<T> d;
  for (int64_t row = 0; row < rows; ++row, tile += 2 * kWidth<T>, factors += step) {
    for (const int part : {0, kWidth<T>}) {
      hn::Store(hn::Mul(hn::Load(d, tile + part), hn::Load(d, factors + part)), d, tile + part);
    }
  }
}

template <class T>
void clear(T* tile, const long* places, int64_t count, int vectors) {
  const Tag<T> d;
  for (int64_t i = 0; i < count; ++i) {
    hn::Store(hn::Zero(d), d, tile + places[i]);
    if (vectors == 2) hn::Store(hn::Zero(d), d, tile + places[i] + kWidth<T>);
  }
}

template <class T>
void take_sizes(T* tile, int64_t rows, bool is_complex, bool squared) {
  const Tag<T> d;
  const int step = is_complex ? 2 * kWidth<T> : kWidth<T>;
  for (T* const end = tile + rows * 2 * kWidth<T>; tile != end; tile += step) {
    const auto a = hn::Abs(hn::Load(d, tile));
    const auto b = is_complex ? hn::Abs(hn::Load(d, tile + kWidth<T>)) : hn::Zero(d);
    if (squared) {
      hn::Store(hn::MulAdd(a, a, hn::Mul(b, b)), d, tile);
      continue;
    }
    // Going by the ratio of the parts keeps squares from overflowing.
    const auto a_is_less = hn::Lt(a, b);
    const auto larger = hn::IfThenElse(a_is_less, b, a);
    const auto one = hn::Set(d, 1);
    const auto ratio =
        hn::IfThenElse(hn::Eq(a, b), one, hn::Div(hn::IfThenElse(a_is_less, a, b), larger));
    hn::Store(hn::Mul(larger, hn::Sqrt(hn::MulAdd(ratio, ratio, one))), d, tile);
  }
}

template <class T>
TileKernels<T> all_kernels() {
  return {kWidth<T>,
          load_across<T>,
          store_across<T>,
          move_along<false, T>,
          move_along<true, T>,
          multiply<true, T>,
          multiply<false, T>,
          multiply_parts<T>,
          clear<T>,
          take_sizes<T>};
}

TileKernels<float> float_kernels() { return all_kernels<float>(); }
TileKernels<double> double_kernels() { return all_kernels<double>(); }

}  // namespace
}  // namespace undula::fft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::fft::cpu {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
TileKernels<float> tile_kernels() {
  return HWY_DYNAMIC_DISPATCH(float_kernels)();
}

template <>
TileKernels<double> tile_kernels() {
  return HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace undula::fft::cpu
#endif

// What the code of codegen::print_lanes calls. Included once for each instruction set.
#if defined(UNDULA_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_LANES_INL
#undef UNDULA_LANES_INL
#else
#define UNDULA_LANES_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <array>

#include "runtime/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::runtime::HWY_NAMESPACE {

template <class D>
HWY_INLINE auto first_lanes(D d, long count) {
  return hn::FirstN(d, std::clamp<long>(count, 0, kLanes<D>));
}

template <class D>
HWY_INLINE auto mask_of(D d, const bool* holds) {
  hn::TFromD<D> numbers[kLanes<D>];
  for (int l = 0; l < kLanes<D>; ++l) numbers[l] = holds[l];
  return hn::Lt(hn::Zero(d), hn::LoadU(d, numbers));
}

// Of a vector of reals or of words, or of a mask.
template <class D, class V>
HWY_INLINE auto lanes_of(D d, V vector) {
  if constexpr (std::is_same_v<V, hn::Mask<D>>) {
    return lanes_of(d, hn::IfThenElseZero(vector, hn::Set(d, 1)));
  } else {
    std::array<hn::TFromV<V>, kLanes<D>> lanes;
    hn::StoreU(vector, hn::DFromV<V>(), lanes.data());
    return lanes;
  }
}

template <int kBits, class V>
HWY_INLINE V rotate_left(V words) {
  return hn::RotateRight<32 - kBits>(words);
}

template <class D, class V>
HWY_INLINE hn::Vec<D> signed_real(D d, V words) {
  const auto integers = hn::BitCast(hn::Rebind<int, D>(), words);
  if constexpr (sizeof(hn::TFromD<D>) == 4) {
    return hn::ConvertTo(d, integers);
  } else {
    return hn::PromoteTo(d, integers);
  }
}

// These move `count` items of kWidth numbers. They take no vector, so a call disturbs little.
template <int kWidth, class T>
HWY_NOINLINE void gather_items(T* to, const T* from, long step, long count) {
  for (long l = 0; l < count; ++l)
    std::memcpy(to + l * kWidth, from + l * step, kWidth * sizeof(T));
}

template <int kWidth, class T>
HWY_NOINLINE void scatter_items(T* to, const T* from, long step, long count) {
  for (long l = 0; l < count; ++l)
    std::memcpy(to + l * step, from + l * kWidth, kWidth * sizeof(T));
}

template <class D, class T>
HWY_NOINLINE void copy_first(D d, T* to, const T* from, long count) {
  for (long done = 0; done < count; done += kLanes<D>) {
    const int some = static_cast<int>(std::min<long>(count - done, kLanes<D>));
    store_first(d, load_first(d, from + done, some), to + done, some);
  }
}

// Lane l is at from[l * step] if it is among the first `count`, and is otherwise zero.
template <int kWidth, class D, class T>
HWY_INLINE auto load_run(D d, const T* from, long step, long count) {
  constexpr long kCount = kLanes<D>;
  alignas(64) T items[kWidth * kCount];
  if (HWY_UNLIKELY(step != kWidth || count < kCount)) {
    for (int part = 0; part < kWidth; ++part) {
      const long left = std::clamp(count * kWidth - part * kCount, 0L, kCount);
      hn::Store(step == kWidth ? load_first(d, from + part * kCount, left) : hn::Zero(d), d,
                items + part * kCount);
    }
    if (step != kWidth) gather_items<kWidth>(items, from, step, std::min(count, kCount));
    from = items;
  }
  if constexpr (kWidth == 1) {
    return hn::LoadU(d, from);
  } else {
    return load_pairs(d, from);
  }
}

// The same for another type than the vector's.
template <class D, class T>
HWY_INLINE void load_lanes(T* lanes, D /*d*/, const T* from, long step, long count) {
  if (step == 1 && count >= kLanes<D>)
    return static_cast<void>(std::copy_n(from, kLanes<D>, lanes));
  std::fill_n(lanes, kLanes<D>, 0);
  if (count > 0) gather_items<1>(lanes, from, step, std::min<long>(count, kLanes<D>));
}

// Of one number a lane, `y` is ignored.
template <int kWidth, class D, class T>
HWY_INLINE void store_run(D d, T* to, long step, long count, hn::Vec<D> x, hn::Vec<D> y) {
  constexpr long kCount = kLanes<D>;
  const bool falls = step == -kWidth;
  const bool is_whole = count >= kCount && (falls || step == kWidth);
  if (falls) x = hn::Reverse(d, x), y = hn::Reverse(d, y);
  alignas(64) T items[kWidth * kCount];
  T* const place = !is_whole ? items : falls ? to - (kCount - 1) * kWidth : to;
  kWidth == 1 ? hn::StoreU(x, d, place) : store_pairs(d, x, y, place);
  if (HWY_LIKELY(is_whole) || count <= 0) return;
  count = std::min(count, kCount);
  if (!falls && step != kWidth) return scatter_items<kWidth>(to, items, step, count);
  const long skipped = falls ? (kCount - count) * kWidth : 0;
  copy_first(d, falls ? to - (count - 1) * kWidth : to, items + skipped, count * kWidth);
}

}  // namespace undula::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

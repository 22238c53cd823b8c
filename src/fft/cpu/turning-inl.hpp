// Codelets that also transpose, for transforms of one butterfly or two. Everything about a tile is
// known when they are compiled, so it stays in registers. Included once for each instruction set.
#if defined(UNDULA_TURNING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_TURNING_INL
#undef UNDULA_TURNING_INL
#else
#define UNDULA_TURNING_INL
#endif

#include "fft/cpu/codelets.hpp"
#include "runtime/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fft::cpu::HWY_NAMESPACE {

using namespace runtime::HWY_NAMESPACE;

// Without masks, less than a vector moves fastest as two halves that overlap.
template <bool kStore, int kNumbers, int kStep, class D, class T>
HWY_INLINE void move_halves(D d, hn::Vec<D>* vectors, T* memory, long distance) {
#if HWY_TARGET != HWY_SCALAR
  const hn::Half<D> half;
  constexpr int kSecond = kNumbers - kLanes<D> / 2;
  const auto number = [](int i) { return i < kLanes<D> / 2 ? i : i + kNumbers - kLanes<D>; };
  if constexpr (kStore) {
    transpose(
        d, [&](int i) HWY_ATTR { return vectors[number(i) * kStep]; },
        [&](int lane, hn::Vec<D> numbers) HWY_ATTR {
          hn::StoreU(hn::LowerHalf(half, numbers), half, memory + lane * distance);
          if (kSecond > 0)
            hn::StoreU(hn::UpperHalf(half, numbers), half, memory + lane * distance + kSecond);
        });
  } else {
    transpose(
        d,
        [&](int lane) HWY_ATTR {
          const T* const from = memory + lane * distance;
          return hn::Combine(d, hn::LoadU(half, from + kSecond), hn::LoadU(half, from));
        },
        [&](int i, hn::Vec<D> numbers) HWY_ATTR { vectors[number(i) * kStep] = numbers; });
  }
#endif
}

// Number i of each lane's `kNumbers` goes to or comes from vectors[i * kStep].
template <bool kStore, int kNumbers, int kStep, class D, class T>
HWY_INLINE void move_lanes(D d, hn::Vec<D>* vectors, T* memory, long distance) {
  if constexpr (HWY_MEM_OPS_MIGHT_FAULT && kNumbers < kLanes<D> && kLanes<D> <= 2 * kNumbers)
    return move_halves<kStore, kNumbers, kStep>(d, vectors, memory, distance);
#pragma GCC unroll 32
  for (int next = 0; next < kNumbers; next += kLanes<D>) {
    // Without masks, a whole vector that overlaps the one before is cheaper than a part.
    const bool overlaps = HWY_MEM_OPS_MIGHT_FAULT && next > 0;
    const int first = overlaps ? HWY_MIN(next, kNumbers - kLanes<D>) : next;
    const int count = HWY_MIN(kLanes<D>, kNumbers - first);
    const auto held = [&](int i)
                          HWY_ATTR { return vectors[(first + HWY_MIN(i, count - 1)) * kStep]; };
    const auto stored = [&](int lane) HWY_ATTR {
      const T* const from = memory + lane * distance + first;
      return count == kLanes<D> ? hn::LoadU(d, from) : load_first(d, from, count);
    };
    if constexpr (kStore) {
      transpose(d, held, [&](int lane, hn::Vec<D> numbers) HWY_ATTR {
        T* const to = memory + lane * distance + first;
        count == kLanes<D> ? hn::StoreU(numbers, d, to) : store_first(d, numbers, to, count);
      });
    } else {
      transpose(d, stored, [&](int i, hn::Vec<D> numbers) HWY_ATTR {
        if (i < count) vectors[(first + i) * kStep] = numbers;
      });
    }
  }
}

// Each point is a vector of real parts, then one of imaginary parts.
template <int kRadix, auto kButterfly, class D>
HWY_INLINE void butterfly(D /*d*/, hn::Vec<D>* before, hn::Vec<D>* after) {
  constexpr long kCount = kLanes<D>;
  constexpr std::array<long, 3> kBases{};
  static constexpr auto kOffsets = [] {
    std::array<long, 2 * kRadix> offsets{};
    for (int i = 0; i < 2 * kRadix; ++i) offsets[i] = i % kRadix * 2 * kCount;
    return offsets;
  }();
  auto* const from = reinterpret_cast<hn::TFromD<D>*>(before);
  auto* const to = reinterpret_cast<hn::TFromD<D>*>(after);
  kButterfly(from, from + kCount, to, to + kCount, kBases.data(), kOffsets.data(), nullptr, nullptr,
             1, 0, 0);
}

template <int kRadix, class D, class T>
HWY_INLINE void load_rows(D d, const T* from, long distance, hn::Vec<D>* points) {
#pragma GCC unroll 32
  for (int i = 0; i < kRadix; ++i) {
    const auto point = load_pairs(d, from + i * distance);
    points[2 * i] = point.x;
    points[2 * i + 1] = point.y;
  }
}

template <int kRadix, class D, class T>
HWY_INLINE void multiply_rows(D d, const T* factors, hn::Vec<D>* points) {
#pragma GCC unroll 32
  for (int i = 0; i < 2 * kRadix; i += 2) {
    const T* const factor = factors + i * kLanes<D>;
    const auto product = multiply_pairs<D>({points[i], points[i + 1]},
                                           {hn::Load(d, factor), hn::Load(d, factor + kLanes<D>)});
    points[i] = product.x;
    points[i + 1] = product.y;
  }
}

// Backward transforms are forward ones between two conjugations.
template <int kRadix, class D>
HWY_INLINE void conjugate_if(bool is_backward, D /*d*/, hn::Vec<D>* points) {
  if (!is_backward) return;
#pragma GCC unroll 32
  for (int i = 1; i < 2 * kRadix; i += 2) points[i] = hn::Neg(points[i]);
}

// Four-step on one transform of kRadix^2 points. A backward butterfly is a forward one with its
// outputs in reverse, and the twiddles are given in that order.
template <int kRadix, auto kButterfly, bool kBackward, class D, class T>
HWY_INLINE void square(D d, const T* in, T* out, const T* factors) {
  constexpr int kCount = kLanes<D>;
  const auto row = [](int k) { return kBackward ? (kRadix - k) % kRadix : k; };
  hn::Vec<D> turned[kRadix / kCount][2 * kRadix];
  hn::Vec<D> after[2 * kRadix];
#pragma GCC unroll 2
  for (int column = 0; column < kRadix; column += kCount) {
    hn::Vec<D> before[2 * kRadix];
    load_rows<kRadix>(d, in + 2 * column, 2 * kRadix, before);
    butterfly<kRadix, kButterfly>(d, before, after);
    multiply_rows<kRadix>(d, factors + column * 2 * kRadix, after);
#pragma GCC unroll 32
    for (int i = 0; i < 2 * kRadix / kCount; ++i) {
      transpose(
          d,
          [&](int lane)
              HWY_ATTR { return after[2 * row(i / 2 * kCount + sorted_point<D>(lane)) + i % 2]; },
          [&](int lane, hn::Vec<D> numbers)
              HWY_ATTR { turned[i / 2][2 * (column + lane) + i % 2] = numbers; });
    }
  }
#pragma GCC unroll 2
  for (int column = 0; column < kRadix; column += kCount) {
    butterfly<kRadix, kButterfly>(d, turned[column / kCount], after);
#pragma GCC unroll 32
    for (int k = 0; k < kRadix; ++k)
      store_sorted_pairs(d, after[2 * row(k)], after[2 * row(k) + 1],
                         out + 2 * (k * kRadix + column));
  }
}

template <int kNumbers, int kStep, class D, class T>
HWY_INLINE void store_scaled(D d, hn::Vec<D>* vectors, const TurningRun<T>& run) {
  if (run.scale != 1) {
#pragma GCC unroll 64
    for (int i = 0; i < kNumbers; ++i)
      vectors[i * kStep] = hn::Mul(vectors[i * kStep], hn::Set(d, run.scale));
  }
  move_lanes<true, kNumbers, kStep>(d, vectors, run.out, run.out_distance);
}

// Each side has all the points, half of them, or only their real parts.
template <int kRadix, Turn kTurn, auto kButterfly, class D, class T>
HWY_INLINE void whole_transforms(D d, const TurningRun<T>& run) {
  constexpr int kPoints = is_real(kTurn) ? kRadix / 2 + 1 : kRadix;
  hn::Vec<D> before[2 * kRadix];
  hn::Vec<D> after[2 * kRadix];
  if constexpr (kTurn == Turn::from_reals) {
    move_lanes<false, kRadix, 2>(d, before, run.in, run.in_distance);
  } else {
    move_lanes<false, 2 * kPoints, 1>(d, before, run.in, run.in_distance);
    conjugate_if<kPoints>(run.backward, d, before);
  }
  butterfly<kRadix, kButterfly>(d, before, after);
  if constexpr (kTurn == Turn::to_reals) {
    store_scaled<kRadix, 2>(d, after, run);
  } else {
    conjugate_if<kPoints>(run.backward, d, after);
    store_scaled<2 * kPoints, 1>(d, after, run);
  }
}

template <class T, int kRadix, Turn kTurn, Codelet<T> kButterfly>
HWY_FLATTEN void turning(const TurningRun<T>& given) {
  using D = hn::ScalableTag<T>;
  const D d;
  TurningRun<T> run = given;
  for (; run.count > 0; --run.count, run.in += run.in_advance, run.out += run.out_advance) {
    if constexpr (kTurn == Turn::square) {
      if constexpr (kRadix % kLanes<D> == 0 && 2 < kLanes<D>) {
        for (int lane = 0; lane < kLanes<D>; ++lane) {
          const T* const in = run.in + lane * run.in_distance;
          T* const out = run.out + lane * run.out_distance;
          run.backward ? square<kRadix, kButterfly, true>(d, in, out, run.factors)
                       : square<kRadix, kButterfly, false>(d, in, out, run.factors);
        }
      }
    } else if constexpr (kTurn < Turn::square) {
      whole_transforms<kRadix, kTurn, kButterfly>(d, run);
    } else {
      hn::Vec<D> before[2 * kRadix];
      hn::Vec<D> after[2 * kRadix];
      load_rows<kRadix>(d, run.in, run.in_distance, before);
      conjugate_if<kRadix>(run.backward, d, before);
      butterfly<kRadix, kButterfly>(d, before, after);
      conjugate_if<kRadix>(run.backward, d, after);
      multiply_rows<kRadix>(d, run.factors, after);
      run.factors += run.factor_advance;
      if constexpr (kTurn == Turn::into_parts) {
        move_lanes<true, kRadix, 2>(d, after, run.out, run.out_distance);
        move_lanes<true, kRadix, 2>(d, after + 1, run.out + run.out_imaginary, run.out_distance);
      } else {
        move_lanes<true, 2 * kRadix, 1>(d, after, run.out, run.out_distance);
      }
    }
  }
}

}  // namespace undula::fft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Codelets that also transpose, for transforms of one butterfly. Everything about a tile is known
// when they are compiled, so it stays in registers. Included once for each instruction set.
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

// Number i of each lane's `kNumbers` goes to or comes from vectors[i * kStep].
template <bool kStore, int kNumbers, int kStep, class D, class T>
HWY_INLINE void move_lanes(D d, hn::Vec<D>* vectors, T* memory, long distance) {
#pragma GCC unroll 32
  for (int first = 0; first < kNumbers; first += kLanes<D>) {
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

// A backward transform is a forward one between two conjugations.
template <class T, int kRadix, Turn kTurn, Codelet<T> kButterfly>
HWY_FLATTEN void turning(const TurningRun<T>& given) {
  using D = hn::ScalableTag<T>;
  constexpr long kCount = kLanes<D>;
  constexpr std::array<long, 3> kBases{};
  static constexpr auto kOffsets = [] {
    std::array<long, 2 * kRadix> offsets{};
    for (int i = 0; i < 2 * kRadix; ++i) offsets[i] = i % kRadix * 2 * kCount;
    return offsets;
  }();
  const D d;
  TurningRun<T> run = given;
  const auto sign = hn::Set(d, run.backward ? T(-0.0) : T(0));
  for (; run.count > 0; --run.count, run.in += run.in_advance, run.out += run.out_advance) {
    hn::Vec<D> before[2 * kRadix];
    hn::Vec<D> after[2 * kRadix];
    if constexpr (kTurn == Turn::both_ways)
      move_lanes<false, 2 * kRadix, 1>(d, before, run.in, run.in_distance);
#pragma GCC unroll 32
    for (int i = 0; i < kRadix; ++i) {
      if constexpr (kTurn != Turn::both_ways) {
        const auto point = load_pairs(d, run.in + i * run.in_distance);
        before[2 * i] = point.x;
        before[2 * i + 1] = point.y;
      }
      before[2 * i + 1] = hn::Xor(before[2 * i + 1], sign);
    }
    T* const from = reinterpret_cast<T*>(before);
    T* const to = reinterpret_cast<T*>(after);
    kButterfly(from, from + kCount, to, to + kCount, kBases.data(), kOffsets.data(), nullptr,
               nullptr, 1, 0, 0);
#pragma GCC unroll 32
    for (int i = 0; i < kRadix; ++i) {
      const auto re = after[2 * i];
      const auto im = hn::Xor(after[2 * i + 1], sign);
      if constexpr (kTurn == Turn::both_ways) {
        after[2 * i] = hn::Mul(re, hn::Set(d, run.scale));
        after[2 * i + 1] = hn::Mul(im, hn::Set(d, run.scale));
      } else {
        const T* const factor = run.factors + i * 2 * kCount;
        const auto product =
            multiply_pairs<D>({re, im}, {hn::Load(d, factor), hn::Load(d, factor + kCount)});
        after[2 * i] = product.x;
        after[2 * i + 1] = product.y;
      }
    }
    if constexpr (kTurn != Turn::both_ways) run.factors += run.factor_advance;
    if constexpr (kTurn == Turn::into_parts) {
      move_lanes<true, kRadix, 2>(d, after, run.out, run.out_distance);
      move_lanes<true, kRadix, 2>(d, after + 1, run.out + run.out_imaginary, run.out_distance);
    } else {
      move_lanes<true, 2 * kRadix, 1>(d, after, run.out, run.out_distance);
    }
  }
}

}  // namespace undula::fft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

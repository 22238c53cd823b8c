// Moves between memory and vectors that Highway lacks. Included once for each instruction set.
#if defined(UNDULA_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_VECTORS_INL
#undef UNDULA_VECTORS_INL
#else
#define UNDULA_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace undula::runtime::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(D()));

template <class D>
struct Pair {
  hn::Vec<D> x, y;
};

template <bool kReversed = false, class D>
HWY_INLINE Pair<D> load_pairs(D d, const hn::TFromD<D>* from) {
  Pair<D> pair{hn::Undefined(d), hn::Undefined(d)};
  hn::LoadInterleaved2(d, from, pair.x, pair.y);
  return kReversed ? Pair<D>{hn::Reverse(d, pair.x), hn::Reverse(d, pair.y)} : pair;
}

// As complex numbers.
template <class D>
HWY_INLINE Pair<D> multiply_pairs(Pair<D> a, Pair<D> b) {
  return {hn::NegMulAdd(a.y, b.y, hn::Mul(a.x, b.x)), hn::MulAdd(a.x, b.y, hn::Mul(a.y, b.x))};
}

template <class D>
HWY_INLINE Pair<D> repeat_pair(D d, const hn::TFromD<D>* from) {
  return {hn::Set(d, from[0]), hn::Set(d, from[1])};
}

// Pairs are stored with the fewest shuffles if each lane holds this point.
template <class D>
constexpr int sorted_point(int lane) {
  constexpr int kHalf = 8 / sizeof(hn::TFromD<D>);  // Of a block of 16 bytes.
  return lane / kHalf % 2 * kLanes<D> / 2 + lane / kHalf / 2 * kHalf + lane % kHalf;
}

template <class D>
HWY_INLINE void store_sorted_pairs([[maybe_unused]] D d, [[maybe_unused]] hn::Vec<D> x,
                                   [[maybe_unused]] hn::Vec<D> y,
                                   [[maybe_unused]] hn::TFromD<D>* to) {
#if HWY_TARGET != HWY_SCALAR
  hn::StoreU(hn::InterleaveLower(d, x, y), d, to);
  hn::StoreU(hn::InterleaveUpper(d, x, y), d, to + kLanes<D>);
#endif
}

template <bool kReversed = false, class D>
HWY_INLINE void store_pairs(D d, hn::Vec<D> x, hn::Vec<D> y, hn::TFromD<D>* to) {
  if constexpr (kReversed) return store_pairs(d, hn::Reverse(d, x), hn::Reverse(d, y), to);
#if HWY_TARGET == HWY_AVX3
  // Sorting the lanes first takes four shuffles where Highway's own way takes six.
  using Index = hwy::MakeSigned<hn::TFromD<D>>;
  alignas(64) static constexpr Index kSingle[] = {0, 1, 8,  9,  2, 3, 10, 11,
                                                  4, 5, 12, 13, 6, 7, 14, 15};
  alignas(64) static constexpr Index kDouble[] = {0, 4, 1, 5, 2, 6, 3, 7};
  const auto order = hn::SetTableIndices(d, kLanes<D> == 16 ? kSingle : kDouble);
  store_sorted_pairs(d, hn::TableLookupLanes(x, order), hn::TableLookupLanes(y, order), to);
#else
  hn::StoreInterleaved2(x, y, d, to);
#endif
}

// Into the level 2 cache, which can wait for more lines at once than the first.
HWY_INLINE void fetch_line(const void* address) { __builtin_prefetch(address, 0, 2); }

// These touch only the first `count` numbers in memory. The other lanes load as zero.
template <class D>
HWY_INLINE hn::Vec<D> load_first(D d, const hn::TFromD<D>* from, int count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  hn::TFromD<D> part[kLanes<D>] = {};
  std::memcpy(part, from, count * sizeof *from);
  return hn::LoadU(d, part);
#else
  return hn::MaskedLoad(hn::FirstN(d, count), d, from);
#endif
}

template <class D>
HWY_INLINE void store_first(D d, hn::Vec<D> vector, hn::TFromD<D>* to, int count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  hn::TFromD<D> part[kLanes<D>];
  hn::StoreU(vector, d, part);
  std::memcpy(to, part, count * sizeof *to);
#else
  hn::BlendedStore(vector, hn::FirstN(d, count), d, to);
#endif
}

#if HWY_TARGET != HWY_SCALAR
// Trades one bit of a vector's number for one bit of a lane's.
template <int kBit, class D>
HWY_INLINE void trade_bit(D d, hn::Vec<D>* v) {
#pragma GCC unroll 8
  for (int pair = 0; pair < kLanes<D> / 2; ++pair) {
    const int i = pair / kBit * 2 * kBit + pair % kBit;
    const auto low = v[i];
    const auto high = v[i + kBit];
    if constexpr (kBit * sizeof(hn::TFromD<D>) < 16) {
      v[i] = hn::InterleaveLower(d, low, high);
      v[i + kBit] = hn::InterleaveUpper(d, low, high);
    } else if constexpr (sizeof low == 32) {
      v[i] = hn::ConcatLowerLower(d, high, low);
      v[i + kBit] = hn::ConcatUpperUpper(d, high, low);
    } else {
      v[i] = hn::ConcatEven(d, high, low);
      v[i + kBit] = hn::ConcatOdd(d, high, low);
    }
  }
}
#endif

// Reads a square of row(0), row(1), ... and hands each column to column(number, vector).
template <class D, class Row, class Column>
HWY_INLINE void transpose([[maybe_unused]] D d, const Row& row, const Column& column) {
#if HWY_TARGET == HWY_SCALAR
  column(0, row(0));
#else
  constexpr int kCount = kLanes<D>;
  constexpr int kPerBlock = 16 / sizeof(hn::TFromD<D>);
  constexpr int kBlocks = kCount / kPerBlock;
  hn::Vec<D> v[kCount];
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) v[i] = row(i);
  if constexpr (kBlocks > 1) trade_bit<kPerBlock>(d, v);
  if constexpr (kBlocks > 2) trade_bit<2 * kPerBlock>(d, v);
  if constexpr (kPerBlock > 2) trade_bit<2>(d, v);
  trade_bit<1>(d, v);
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) {
    column(i, v[kBlocks <= 2 ? i : i % kBlocks * kPerBlock + i / kBlocks]);
  }
#endif
}

}  // namespace undula::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

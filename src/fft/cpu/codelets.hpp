#pragma once

#include <array>
#include <string>

// The butterflies that generate_codelets.cpp writes when the library is built. Each lane of a
// vector belongs to another transform.
namespace undula::fft::cpu {

// Runs `count` butterflies. Butterfly j has three entries in `bases`: where it reads, where it
// writes, and where its twiddles are. Its point i lies offsets[i] further on in the input, and
// offsets[radix + i] in the output. The twiddle of point 0 is real.
// Imaginary parts that lie apart have arrays of their own. Unless `step` is zero, each point also
// has two lines fetched into the cache, from `ahead` on: they are `apart`, and the next two follow
// a step later.
template <class T>
using Codelet = void (*)(T* in, T* in_imaginary, T* out, T* out_imaginary, const long* bases,
                         const long* offsets, const T* twiddles, const T* ahead, long count,
                         long step, long apart);

struct Variant {
  bool reads_pairs;  // Interleaved; otherwise the imaginary parts lie apart.
  bool writes_pairs;
  bool has_twiddles;
  bool operator==(const Variant&) const = default;
};

inline constexpr std::array<Variant, 6> kVariants{{{false, false, false},
                                                   {false, false, true},
                                                   {true, false, false},
                                                   {false, true, true},
                                                   {false, true, false},
                                                   {true, true, false}}};

inline constexpr std::array kRadices{32, 31, 29, 25, 23, 20, 19, 17, 16, 15, 14, 13,
                                     12, 11, 10, 9,  8,  7,  6,  5,  4,  3,  2};

// In place of a radix: math/untangle.hpp on the two rows that the first two bases name, with the
// weight at the third. In the variant with twiddles alone, the rows are a tile's. In the one with
// pairs on both sides, they are neighbouring points of one transform, of which the second row's run
// backwards in the second arrays, and the imaginary parts of the weights lie offsets[0] further on.
inline constexpr int kUntangling = 1;

// Rare radices come only in the two variants that can do everything, which keeps the build short.
constexpr bool is_generated(const Variant& variant, int radix) {
  if (radix == kUntangling) return variant == kVariants[1] || variant == kVariants[5];
  const bool is_rare = radix > 16 && radix % 2 == 1 && radix != 25;
  return !is_rare || (!variant.reads_pairs && !variant.writes_pairs);
}

// What a codelet of turning-inl.hpp transposes.
enum class Turn {
  both_ways,   // Whole transforms of pairs, on their way in and out.
  from_reals,  // The same, between real numbers and half their spectrum.
  to_reals,
  square,      // One transform of two equal butterflies at a time, between the two.
  into_pairs,  // After a factor for each point, only on their way out.
  into_parts,
};
inline constexpr int kTurns = 6;

constexpr bool is_real(Turn turn) { return turn == Turn::from_reals || turn == Turn::to_reals; }

constexpr bool is_generated(Turn turn, long radix) {
  if (turn >= Turn::square) return radix == 8 || radix == 16;
  return radix <= 16 || radix == 20 || (radix == 32 && is_real(turn));
}

// Tiles that follow one another at even distances.
template <class T>
struct TurningRun {
  T* in = nullptr;
  T* out = nullptr;
  const T* factors = nullptr;  // Laid out as a tile.
  long count = 0;
  long in_advance = 0, out_advance = 0, factor_advance = 0;
  long in_distance = 0, out_distance = 0;  // Between lanes if they are transposed, or else rows.
  long out_imaginary = 0;
  T scale = 1;
  bool backward = false;
};

template <class T>
using TurningCodelet = void (*)(const TurningRun<T>&);

// A function template. For a real turn, it touches only the numbers that such a transform has.
std::string codelet_source(int radix, const Variant& variant, Turn turn = Turn::both_ways);
std::string codelet_name(int radix, Turn turn = Turn::both_ways);

// Counted when the library is built.
int codelet_operations(int radix);

// For the best instruction set that this CPU has. Defined by the generated files.
template <class T, int kVariant>
__attribute__((visibility("hidden"))) Codelet<T> find_codelet(int radix);
template <class T>
__attribute__((visibility("hidden"))) TurningCodelet<T> find_turning_codelet(int radix, Turn turn);

}  // namespace undula::fft::cpu

#pragma once

#include <array>
#include <string>

// The butterflies that generate_codelets.cpp writes when the library is built. Each lane of a
// vector belongs to another transform.
namespace undula::fft::cpu {

// Runs `count` butterflies. Butterfly j has three entries in `bases`: where it reads, where it
// writes, and where its twiddles are. Its point i lies offsets[i] further on in the input, and
// offsets[radix + i] in the output. The twiddle of point 0 is real.
template <class T>
using Codelet = void (*)(T* in, T* out, const long* bases, const long* offsets, const T* twiddles,
                         long count, long in_imaginary, long out_imaginary);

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

// In place of a radix, in the variant with twiddles alone: math/untangle.hpp on the two rows that
// the first two bases name, with the weight at the third.
inline constexpr int kUntangling = 1;

// Rare radices come only in the two variants that can do everything, which keeps the build short.
constexpr bool is_generated(const Variant& variant, int radix) {
  if (radix == kUntangling) return variant == kVariants[1];
  const bool is_rare = radix > 16 && radix % 2 == 1 && radix != 25;
  return !is_rare || (!variant.reads_pairs && !variant.writes_pairs);
}

// A function template named radix<N>.
std::string codelet_source(int radix, const Variant& variant);

// For the best instruction set that this CPU has. Defined by the generated files.
template <class T, int kVariant>
Codelet<T> find_codelet(int radix);

}  // namespace undula::fft::cpu

#pragma once

#include <array>
#include <undula/fft.hpp>

#include "fft/problem.hpp"

namespace undula::fft {

// The memory of one of the caller's arrays, in bytes from the element whose indices are all zero.
struct Footprint {
  const char* name = nullptr;  // Null if the transform has no such array.
  int64_t low = 0, high = 0;
  int unit = 1;  // The bytes of a real number.
  bool has_gaps = false;
  int64_t first_stride = 0;

  int64_t bytes() const { return high - low; }
};

// The operands come first, in the order of Slot.
inline constexpr size_t kInput = 3;
inline constexpr size_t kOutput = 4;
inline constexpr size_t kArrays = 5;

// What a user asked for, checked.
struct Statement {
  Problem problem;  // Normalised.
  std::array<Footprint, kArrays> arrays;
};

Statement state(const Transform& transform, const DeviceInfo& device, int threads);

inline Problem problem_for(const Transform& transform, const DeviceInfo& device, int threads) {
  return state(transform, device, threads).problem;
}

}  // namespace undula::fft

#pragma once

#include <array>

#include "runtime/portable.hpp"

// The small kernels around the stepping. Their parameters are listed where they are defined.
namespace undula::fdtd {

using std::int64_t;

// How many items a group has, where they come in one list.
inline constexpr int64_t kItemsPerGroup = 128;
// How many rows a group of kEnergy has, and one of kProject.
inline constexpr int64_t kEnergyRows = 32;
inline constexpr int64_t kProjectedRows = 4;

// A tap's axes are in the order of threads, rows and planes.
struct TapJob {
  int64_t copy = 0, component = 0;
  std::array<int64_t, 2> counts{};
  std::array<int64_t, 3> stencils{}, strides{};
  int64_t output = 0, first_phasor = 0, frequencies = 0, frequency_stride = 0;
};

extern const runtime::PortableKernel kDrive, kWrap, kGather, kAccumulate, kEnergy, kProject;
inline constexpr std::array kPortableKernels{&kDrive,      &kWrap,   &kGather,
                                             &kAccumulate, &kEnergy, &kProject};

}  // namespace undula::fdtd

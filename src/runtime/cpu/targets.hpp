#pragma once

// Comes before any Highway header. Each instruction set is compiled separately, so we keep to the
// widest ones and one for everything else. Vectors must have a size known at compile time.
#include <hwy/detect_compiler_arch.h>

#if HWY_ARCH_X86
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1) /* The lower bits are extensions of AVX-512. */)
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

// Highway then falls back on single lanes. Its emulated vectors take most of the build's time.
#define HWY_BROKEN_EMU128 1

#include <hwy/targets.h>

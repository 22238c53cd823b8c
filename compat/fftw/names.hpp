#pragma once

#include <undula/precision.hpp>

// The files that include this are compiled once for each precision.
#if UNDULA_FFTW_SINGLE
#define UNDULA_C_NAME(name) fftwf_##name
#define UNDULA_FORTRAN_NAME(name) sfftw_##name##_
#define UNDULA_C_PREFIX "fftwf_"
using Real = float;
#else
#define UNDULA_C_NAME(name) fftw_##name
#define UNDULA_FORTRAN_NAME(name) dfftw_##name##_
#define UNDULA_C_PREFIX "fftw_"
using Real = double;
#endif

#define UNDULA_EXPORT extern "C" __attribute__((visibility("default")))
#define C_FUNCTION(type, name) UNDULA_EXPORT type UNDULA_C_NAME(name)
#define FORTRAN_SUBROUTINE(name) UNDULA_EXPORT void UNDULA_FORTRAN_NAME(name)

constexpr auto kPrecision =
    sizeof(Real) == 4 ? undula::Precision::float32 : undula::Precision::float64;

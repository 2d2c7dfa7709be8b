/* half and its pair. */
#pragma once

#define LF_ONE __half
#define LF_TWO __half2
#define LF_ONE_RAW __half_raw
#define LF_TWO_RAW __half2_raw
#define LF_NAMED(before, after) before##half##after
#define LF_EXPONENT_BITS 5
#include "lf_cuda/narrow_family.h"

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;

#define CUDART_ZERO_FP16 __half(0)
#define CUDART_ONE_FP16 __half(1)
#define CUDART_INF_FP16 __half(INFINITY)

inline __half2 __half2half2(__half x) { return {x, x}; }
LF_CUDA_INTEGER_CONVERSIONS(half, __half)
LF_CUDA_CONVERSIONS(half, __half, short, short)
LF_CUDA_CONVERSIONS(half, __half, ushort, unsigned short)
LF_CUDA_BITS(half, __half, short, short)
LF_CUDA_BITS(half, __half, ushort, unsigned short)

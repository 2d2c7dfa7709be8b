/* bfloat16 and its pair. */
#pragma once

#define CUDART_ZERO_BF16 __nv_bfloat16(0)
#define CUDART_ONE_BF16 __nv_bfloat16(1)
#define CUDART_INF_BF16 __nv_bfloat16(INFINITY)

#include "cuda_fp16.h"

#define LF_ONE __nv_bfloat16
#define LF_TWO __nv_bfloat162
#define LF_ONE_RAW __nv_bfloat16_raw
#define LF_TWO_RAW __nv_bfloat162_raw
#define LF_NAMED(before, after) before##bfloat16##after
#define LF_EXPONENT_BITS 8
#include "lf_cuda/narrow_family.h"

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }
LF_CUDA_INTEGER_CONVERSIONS(bfloat16, __nv_bfloat16)
LF_CUDA_CONVERSIONS(bfloat16, __nv_bfloat16, short, short)
LF_CUDA_CONVERSIONS(bfloat16, __nv_bfloat16, ushort, unsigned short)
LF_CUDA_BITS(bfloat16, __nv_bfloat16, short, short)
LF_CUDA_BITS(bfloat16, __nv_bfloat16, ushort, unsigned short)

/* What every .cu file has without an #include, as under nvcc. */
#pragma once

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define CUDART_VERSION 12040
#define CUDA_VERSION 12040
#define LF_CUDA_EMULATED 1

/* Host and device code are compiled in one pass, so both see this. */
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 800
#endif

#define __global__ __attribute__((noinline))
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

/* For our own functions: a fault inside one then has the line of its caller. */
#ifdef __clang__
#define LF_CUDA_UNSEEN __attribute__((always_inline, nodebug))
#else
#define LF_CUDA_UNSEEN __attribute__((always_inline, artificial))
#define __builtin_assume(condition) ((void)0)
#endif
#define LF_CUDA_INLINE inline LF_CUDA_UNSEEN
#define LF_CUDA_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "atomics.h"
#include "integers.h"
#include "launch.h"
#include "reals.h"
#include "runtime_api.h"
#include "warp.h"

/* What compiled kernels share with the runtime in cuda/runtime. C11 and C++17. */
#ifndef LF_CUDA_CORE_H
#define LF_CUDA_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct uint3 {
  unsigned x, y, z;
} uint3;

typedef struct {
  uint3 grid, block;
  size_t shared_bytes;
  bool exited_threads_arrive; /* at barriers, so that those need not wait for them */
  void (*thread)(const void *arguments);
  const void *arguments;
} lf_cuda_launch;

/* False if the grid or the block is empty, so that nothing ran. */
bool lf_cuda_run(const lf_cuda_launch *launch);

/* Of the calling thread. Each call of a target starts without one. */
int *lf_cuda_last_error(void);

/* What every byte of an undefined value holds. It changes with each call of a target, so that a
 * result which depends on one does too. */
unsigned char lf_cuda_undefined_byte(void);

/* Waits for the whole block, and returns how many of its threads gave `vote`. */
int lf_cuda_barrier(bool vote, const char *file, int line);

typedef struct {
  uint64_t value;   /* of the lane `source`, or undefined if that takes no part */
  unsigned nonzero; /* the lanes whose value is not 0 */
  unsigned lanes;   /* those that took part */
} lf_cuda_exchanged;

/* Waits for the lanes of `mask` that have not exited. */
lf_cuda_exchanged lf_cuda_exchange(unsigned mask, uint64_t value, int source);

/* The lanes of this warp that come to this line before anything else lets them go on. */
unsigned lf_cuda_active_lanes(const char *file, int line);

/* A __shared__ variable keeps one address, and is entered by each thread that declares it. */
typedef struct lf_cuda_variable lf_cuda_variable;
lf_cuda_variable *lf_cuda_add_shared(const char *name, size_t bytes, size_t alignment);
void *lf_cuda_shared_address(const lf_cuda_variable *variable);
bool lf_cuda_enter_shared(lf_cuda_variable *variable);
void *lf_cuda_dynamic_shared(void);

enum { LF_CUDA_USUAL_SHARED_BYTES = 48 << 10, LF_CUDA_MOST_SHARED_BYTES = 163 << 10 };
void lf_cuda_allow_shared(size_t bytes);

/* Floats of a sign, `exponent` bits and `fraction` bits, with IEEE 754's special values. */
typedef enum { LF_CUDA_NEAREST, LF_CUDA_TO_ZERO, LF_CUDA_DOWN, LF_CUDA_UP } lf_cuda_rounding;
__attribute__((const)) unsigned lf_cuda_narrow(double value, int exponent, int fraction,
                                               lf_cuda_rounding rounding);
__attribute__((const)) float lf_cuda_widen(unsigned bits, int exponent, int fraction);

__attribute__((noreturn, format(printf, 1, 2))) void lf_cuda_fault(const char *format, ...);
__attribute__((noreturn)) void lf_cuda_misaligned(uintptr_t address, size_t alignment);
__attribute__((noreturn)) void lf_cuda_unsupported(const char *what, const char *file, int line);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

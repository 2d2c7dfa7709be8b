/* No other thread runs during one of these, so each is a plain load and store. */
#pragma once

#include "vectors.h"

#include <type_traits>

namespace lf_cuda {

/* Integers wrap. */
template <class T> LF_CUDA_INLINE T sum(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return T(uint64_t(a) + uint64_t(b));
  else
    return a + b;
}

} // namespace lf_cuda

#define LF_CUDA_ATOMIC_AS(name, result)                                                            \
  template <class T> LF_CUDA_INLINE T name(T *address, lf_cuda::like<T> value) {                   \
    const T old = *address;                                                                        \
    *address = (result);                                                                           \
    return old;                                                                                    \
  }
#define LF_CUDA_ATOMIC(name, result)                                                               \
  LF_CUDA_ATOMIC_AS(name, result)                                                                  \
  LF_CUDA_ATOMIC_AS(name##_block, result)                                                          \
  LF_CUDA_ATOMIC_AS(name##_system, result)

LF_CUDA_ATOMIC(atomicAdd, lf_cuda::sum(old, value))
LF_CUDA_ATOMIC(atomicSub, T(uint64_t(old) - uint64_t(value)))
LF_CUDA_ATOMIC(atomicExch, value)
LF_CUDA_ATOMIC(atomicMin, value < old ? value : old)
LF_CUDA_ATOMIC(atomicMax, value > old ? value : old)
LF_CUDA_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
LF_CUDA_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
LF_CUDA_ATOMIC(atomicAnd, (old & value))
LF_CUDA_ATOMIC(atomicOr, old | value)
LF_CUDA_ATOMIC(atomicXor, old ^ value)

template <class T>
LF_CUDA_INLINE T atomicCAS(T *address, lf_cuda::like<T> expected, lf_cuda::like<T> value) {
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

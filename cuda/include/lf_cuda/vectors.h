/* float4 and its like, with the alignments that the programming guide gives them. */
#pragma once

#include "core.h"

#define LF_CUDA_VECTORS(name, T)                                                                   \
  struct name##1 {                                                                                 \
    T x;                                                                                           \
  };                                                                                               \
  struct alignas(2 * sizeof(T)) name##2 {                                                          \
    T x, y;                                                                                        \
  };                                                                                               \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                     \
    T x, y, z, w;                                                                                  \
  };                                                                                               \
  constexpr name##1 make_##name##1(T x) { return {x}; }                                            \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                                    \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                            \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define LF_CUDA_ALL_VECTORS(name, T)                                                               \
  struct name##3 {                                                                                 \
    T x, y, z;                                                                                     \
  };                                                                                               \
  LF_CUDA_VECTORS(name, T)

LF_CUDA_VECTORS(uint, unsigned)
LF_CUDA_ALL_VECTORS(char, signed char)
LF_CUDA_ALL_VECTORS(uchar, unsigned char)
LF_CUDA_ALL_VECTORS(short, short)
LF_CUDA_ALL_VECTORS(ushort, unsigned short)
LF_CUDA_ALL_VECTORS(int, int)
LF_CUDA_ALL_VECTORS(long, long)
LF_CUDA_ALL_VECTORS(ulong, unsigned long)
LF_CUDA_ALL_VECTORS(longlong, long long)
LF_CUDA_ALL_VECTORS(ulonglong, unsigned long long)
LF_CUDA_ALL_VECTORS(float, float)
LF_CUDA_ALL_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

extern "C" {
#pragma GCC visibility push(default)
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
#pragma GCC visibility pop
}
constexpr int warpSize = 32;

namespace lf_cuda {

template <class To, class From> LF_CUDA_INLINE To same_bits(const From &from) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, from);
}

/* A parameter of this type takes no part in deducing T. */
template <class T> struct fixed { using type = T; };
template <class T> using like = typename fixed<T>::type;

} // namespace lf_cuda

/* The integer intrinsics. */
#pragma once

#include "vectors.h"

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; bit++) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

inline int __mulhi(int a, int b) { return int(int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t{a} * b >> 32); }
inline long long __mul64hi(long long a, long long b) {
  return (long long)(__int128_t{a} * b >> 64);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned long long)(__uint128_t{a} * b >> 64);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) {
  return int(int64_t{int(unsigned(a) << 8) >> 8} * (int(unsigned(b) << 8) >> 8));
}
inline unsigned __sad(int a, int b, unsigned to) { return unsigned(llabs(int64_t{a} - b)) + to; }
inline unsigned __usad(unsigned a, unsigned b, unsigned to) { return (a > b ? a - b : b - a) + to; }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return unsigned((uint64_t{high} << 32 | low) << (by & 31) >> 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return unsigned((uint64_t{high} << 32 | low) >> (by & 31));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (int i = 0; i < 4; i++)
    result |= unsigned((uint64_t{high} << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 0xff)
              << 8 * i;
  return result;
}

namespace lf_cuda {

template <class Byte> unsigned dot_of_bytes(unsigned a, unsigned b, unsigned to) {
  for (int at = 0; at < 32; at += 8) to += unsigned(Byte(a >> at) * Byte(b >> at));
  return to;
}

constexpr int clamped(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

} // namespace lf_cuda

inline int __dp4a(int a, int b, int to) { return int(lf_cuda::dot_of_bytes<int8_t>(a, b, to)); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned to) {
  return lf_cuda::dot_of_bytes<uint8_t>(a, b, to);
}

/* Each works on the four bytes of its operands, `a` and `b` in turn. */
#define LF_CUDA_ON_BYTES(name, Byte, result)                                                       \
  inline unsigned name(unsigned first, unsigned second) {                                          \
    unsigned all = 0;                                                                              \
    for (int at = 0; at < 32; at += 8) {                                                           \
      const Byte a = Byte(first >> at), b = Byte(second >> at);                                    \
      all |= (unsigned(result) & 0xff) << at;                                                      \
    }                                                                                              \
    return all;                                                                                    \
  }
LF_CUDA_ON_BYTES(__vadd4, uint8_t, a + b)
LF_CUDA_ON_BYTES(__vsub4, uint8_t, a - b)
LF_CUDA_ON_BYTES(__vaddss4, int8_t, lf_cuda::clamped(a + b, -128, 127))
LF_CUDA_ON_BYTES(__vsubss4, int8_t, lf_cuda::clamped(a - b, -128, 127))
LF_CUDA_ON_BYTES(__vaddus4, uint8_t, lf_cuda::clamped(a + b, 0, 255))
LF_CUDA_ON_BYTES(__vsubus4, uint8_t, lf_cuda::clamped(a - b, 0, 255))
LF_CUDA_ON_BYTES(__vmaxs4, int8_t, a > b ? a : b)
LF_CUDA_ON_BYTES(__vmins4, int8_t, a < b ? a : b)
LF_CUDA_ON_BYTES(__vmaxu4, uint8_t, a > b ? a : b)
LF_CUDA_ON_BYTES(__vminu4, uint8_t, a < b ? a : b)
LF_CUDA_ON_BYTES(__vcmpeq4, uint8_t, a == b ? 0xff : 0)
LF_CUDA_ON_BYTES(__vcmpne4, uint8_t, a != b ? 0xff : 0)

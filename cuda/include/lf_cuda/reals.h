/* What CUDA adds to <math.h>. The fast intrinsics are as exact here as the usual functions. */
#pragma once

#include "vectors.h"

#include <limits>
#include <math.h>
#include <type_traits>
#include <utility>

namespace lf_cuda {

template <class A, class B>
using common_number =
    std::enable_if_t<std::is_scalar_v<A> && std::is_scalar_v<B>, decltype(A() + B())>;

template <class Integer> Integer saturated(double whole) {
  using limits = std::numeric_limits<Integer>;
  if (isnan(whole)) return 0;
  return whole <= double(limits::min())   ? limits::min()
         : whole >= double(limits::max()) ? limits::max()
                                          : Integer(whole);
}

} // namespace lf_cuda

template <class A, class B> constexpr lf_cuda::common_number<A, B> min(A first, B second) {
  const lf_cuda::common_number<A, B> a = first, b = second;
  return a < b || __builtin_isnan(double(b)) ? a : b;
}
template <class A, class B> constexpr lf_cuda::common_number<A, B> max(A first, B second) {
  const lf_cuda::common_number<A, B> a = first, b = second;
  return a > b || __builtin_isnan(double(b)) ? a : b;
}
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }

/* glibc declares these names too, but does not export them. */
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __powf powf
#define __sincosf sincosf

/* Newer releases of glibc have these, so ours take other names. */
#define rsqrt lf_cuda_rsqrt
#define rsqrtf lf_cuda_rsqrtf
#define sinpi lf_cuda_sinpi
#define sinpif lf_cuda_sinpif
#define cospi lf_cuda_cospi
#define cospif lf_cuda_cospif

#define LF_CUDA_FUNCTION(name, single, result)                                                     \
  template <class T>                                                                               \
  auto name(T given)->std::conditional_t<std::is_same_v<T, float>, float, double> {                \
    const double x = given;                                                                        \
    return result;                                                                                 \
  }                                                                                                \
  inline float single(float x) { return name(x); }
LF_CUDA_FUNCTION(rsqrt, rsqrtf, 1 / sqrt(x))
LF_CUDA_FUNCTION(rcbrt, rcbrtf, 1 / cbrt(x))
LF_CUDA_FUNCTION(sinpi, sinpif, sin(remainder(x, 2.0) * M_PI))
LF_CUDA_FUNCTION(cospi, cospif, cos(remainder(x, 2.0) * M_PI))
LF_CUDA_FUNCTION(normcdf, normcdff, erfc(-x *M_SQRT1_2) / 2)

inline void sincospif(float x, float *sine, float *cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }

#define LF_CUDA_ROUNDED(letter, T)                                                                 \
  inline T __##letter##add_rn(T a, T b) { return a + b; }                                          \
  inline T __##letter##sub_rn(T a, T b) { return a - b; }                                          \
  inline T __##letter##mul_rn(T a, T b) { return a * b; }                                          \
  inline T __##letter##div_rn(T a, T b) { return a / b; }                                          \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }                                               \
  inline T __##letter##sqrt_rn(T x) { return sqrt(x); }
LF_CUDA_ROUNDED(f, float)
LF_CUDA_ROUNDED(d, double)
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __double2float_rn(double x) { return float(x); }

#define LF_CUDA_CONVERSIONS(real, Real, integer, Integer)                                          \
  inline Integer __##real##2##integer##_rn(Real x) {                                               \
    return lf_cuda::saturated<Integer>(rint(double(x)));                                           \
  }                                                                                                \
  inline Integer __##real##2##integer##_rz(Real x) {                                               \
    return lf_cuda::saturated<Integer>(trunc(double(x)));                                          \
  }                                                                                                \
  inline Integer __##real##2##integer##_rd(Real x) {                                               \
    return lf_cuda::saturated<Integer>(floor(double(x)));                                          \
  }                                                                                                \
  inline Integer __##real##2##integer##_ru(Real x) {                                               \
    return lf_cuda::saturated<Integer>(ceil(double(x)));                                           \
  }                                                                                                \
  inline Real __##integer##2##real##_rn(Integer x) { return Real(x); }
#define LF_CUDA_INTEGER_CONVERSIONS(real, Real)                                                    \
  LF_CUDA_CONVERSIONS(real, Real, int, int)                                                        \
  LF_CUDA_CONVERSIONS(real, Real, uint, unsigned)                                                  \
  LF_CUDA_CONVERSIONS(real, Real, ll, long long)                                                   \
  LF_CUDA_CONVERSIONS(real, Real, ull, unsigned long long)
LF_CUDA_INTEGER_CONVERSIONS(float, float)
LF_CUDA_INTEGER_CONVERSIONS(double, double)

#define LF_CUDA_BITS(a, A, b, B)                                                                   \
  inline B __##a##_as_##b(A x) { return lf_cuda::same_bits<B>(x); }                                \
  inline A __##b##_as_##a(B x) { return lf_cuda::same_bits<A>(x); }
LF_CUDA_BITS(float, float, int, int)
LF_CUDA_BITS(float, float, uint, unsigned)
LF_CUDA_BITS(double, double, longlong, long long)

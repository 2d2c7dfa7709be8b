/* The 8-bit floats e4m3 and e5m2. */
#pragma once

#include "cuda_bf16.h"

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

/* e4m3 has no infinity, and goes up to 448. Its codes are therefore those of a format with a fifth
 * bit of exponent, whose numbers are 256 times smaller. */
inline __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation,
                                                 __nv_fp8_interpretation_t format) {
  const bool is_e4m3 = format == __NV_E4M3;
  const unsigned largest = is_e4m3 ? 0x7e : 0x7b;
  const unsigned code = is_e4m3 ? lf_cuda_narrow(fabs(x) / 256, 5, 3, LF_CUDA_NEAREST)
                                : lf_cuda_narrow(fabs(x), 5, 2, LF_CUDA_NEAREST);
  if (isnan(x)) return 0x7f;
  return (signbit(x) ? 0x80 : 0) | (code <= largest ? code : largest + (saturation == __NV_NOSAT));
}
inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                __nv_fp8_interpretation_t format) {
  return __nv_cvt_double_to_fp8(x, saturation, format);
}

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
  if (format == __NV_E5M2) return {static_cast<unsigned short>(x << 8)};
  const float size = (x & 0x7f) == 0x7f ? NAN : lf_cuda_widen(x & 0x7f, 5, 3) * 256;
  return __half(x & 0x80 ? -size : size);
}
inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t pair,
                                              __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(pair & 0xff, format).x,
          __nv_cvt_fp8_to_halfraw(pair >> 8, format).x};
}

namespace lf_cuda {

template <__nv_fp8_interpretation_t FORMAT> struct fp8 {
  __nv_fp8_storage_t __x;
  fp8() = default;
  template <class T>
  explicit fp8(T value) : __x(__nv_cvt_double_to_fp8(double(value), __NV_SATFINITE, FORMAT)) {}
  explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, FORMAT); }
  explicit operator float() const { return operator __half(); }
  explicit operator double() const { return operator __half(); }
  explicit operator __nv_bfloat16() const { return operator float(); }
};

template <__nv_fp8_interpretation_t FORMAT> struct fp8_pair {
  __nv_fp8x2_storage_t __x;
  fp8_pair() = default;
  template <class Pair>
  explicit fp8_pair(Pair pair) : __x(fp8<FORMAT>(pair.x).__x | fp8<FORMAT>(pair.y).__x << 8) {}
  explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, FORMAT); }
  explicit operator float2() const { return __half22float2(operator __half2()); }
};

} // namespace lf_cuda

using __nv_fp8_e4m3 = lf_cuda::fp8<__NV_E4M3>;
using __nv_fp8_e5m2 = lf_cuda::fp8<__NV_E5M2>;
using __nv_fp8x2_e4m3 = lf_cuda::fp8_pair<__NV_E4M3>;
using __nv_fp8x2_e5m2 = lf_cuda::fp8_pair<__NV_E5M2>;

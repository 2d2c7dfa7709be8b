/* A 16-bit float, its pair, and their intrinsics. It is included once for half and once for
 * bfloat16, with these macros, which it undefines:
 *
 *   LF_ONE, LF_TWO, LF_ONE_RAW, LF_TWO_RAW   the types
 *   LF_NAMED(before, after)         an intrinsic's name, around the word for the type
 *   LF_EXPONENT_BITS */

struct LF_ONE_RAW {
  unsigned short x;
};
struct alignas(4) LF_TWO_RAW {
  unsigned short x, y;
};

struct LF_ONE {
  unsigned short bits;

  LF_ONE() = default;
  constexpr LF_ONE(LF_ONE_RAW raw) : bits(raw.x) {}
  LF_ONE(double value, lf_cuda_rounding rounding)
      : bits(lf_cuda_narrow(value, LF_EXPONENT_BITS, 15 - LF_EXPONENT_BITS, rounding)) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  LF_CUDA_INLINE LF_ONE(T value)
      : bits(lf_cuda_narrow(double(value), LF_EXPONENT_BITS, 15 - LF_EXPONENT_BITS,
                            LF_CUDA_NEAREST)) {}
  template <class T, class = decltype(T::bits),
            class = std::enable_if_t<!std::is_same_v<T, LF_ONE>>>
  explicit LF_ONE(T other) : LF_ONE(float(other)) {}

  LF_CUDA_INLINE operator float() const {
    return lf_cuda_widen(bits, LF_EXPONENT_BITS, 15 - LF_EXPONENT_BITS);
  }
  LF_CUDA_INLINE operator LF_ONE_RAW() const { return {bits}; }
};

struct alignas(4) LF_TWO {
  LF_ONE x, y;

  LF_TWO() = default;
  constexpr LF_TWO(LF_ONE x, LF_ONE y) : x(x), y(y) {}
  constexpr LF_TWO(LF_TWO_RAW raw) : x(LF_ONE_RAW{raw.x}), y(LF_ONE_RAW{raw.y}) {}
  LF_CUDA_INLINE operator LF_TWO_RAW() const { return {x.bits, y.bits}; }
};

/* A double holds every sum and product of these closely enough to be rounded only once. */
#define LF_BINARY(name, name_of_pairs, result)                                                     \
  inline LF_ONE name(LF_ONE first, LF_ONE second) {                                                \
    const double a = first, b = second;                                                            \
    return result;                                                                                 \
  }                                                                                                \
  inline LF_TWO name_of_pairs(LF_TWO a, LF_TWO b) { return {name(a.x, b.x), name(a.y, b.y)}; }
LF_BINARY(__hadd, __hadd2, a + b)
LF_BINARY(__hsub, __hsub2, a - b)
LF_BINARY(__hmul, __hmul2, (a * b))
LF_BINARY(__hdiv, __h2div, a / b)
LF_BINARY(__hadd_rn, __hadd2_rn, a + b)
LF_BINARY(__hsub_rn, __hsub2_rn, a - b)
LF_BINARY(__hmul_rn, __hmul2_rn, (a * b))
LF_BINARY(__hmax, __hmax2, fmax(a, b))
LF_BINARY(__hmin, __hmin2, fmin(a, b))
LF_BINARY(__hmax_nan, __hmax2_nan, a > b || isnan(a) ? a : b)
LF_BINARY(__hmin_nan, __hmin2_nan, a < b || isnan(a) ? a : b)

inline LF_ONE __hfma(LF_ONE a, LF_ONE b, LF_ONE c) { return double(a) * double(b) + double(c); }
inline LF_TWO __hfma2(LF_TWO a, LF_TWO b, LF_TWO c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

inline LF_ONE __hfma_relu(LF_ONE a, LF_ONE b, LF_ONE c) {
  return __hmax_nan(__hfma(a, b, c), LF_ONE(0));
}
inline LF_TWO __hfma2_relu(LF_TWO a, LF_TWO b, LF_TWO c) {
  return {__hfma_relu(a.x, b.x, c.x), __hfma_relu(a.y, b.y, c.y)};
}

#define LF_UNARY(name, name_of_pairs, result)                                                      \
  inline LF_ONE name(LF_ONE given) {                                                               \
    const double x = given;                                                                        \
    return result;                                                                                 \
  }                                                                                                \
  inline LF_TWO name_of_pairs(LF_TWO pair) { return {name(pair.x), name(pair.y)}; }
LF_UNARY(__hneg, __hneg2, -x)
LF_UNARY(__habs, __habs2, fabs(x))
LF_UNARY(hsqrt, h2sqrt, sqrt(x))
LF_UNARY(hrsqrt, h2rsqrt, 1 / sqrt(x))
LF_UNARY(hrcp, h2rcp, 1 / x)
LF_UNARY(hexp, h2exp, exp(x))
LF_UNARY(hexp2, h2exp2, exp2(x))
LF_UNARY(hexp10, h2exp10, exp10(x))
LF_UNARY(hlog, h2log, log(x))
LF_UNARY(hlog2, h2log2, log2(x))
LF_UNARY(hlog10, h2log10, log10(x))
LF_UNARY(hsin, h2sin, sin(x))
LF_UNARY(hcos, h2cos, cos(x))
LF_UNARY(htanh, h2tanh, tanh(x))
LF_UNARY(hfloor, h2floor, floor(x))
LF_UNARY(hceil, h2ceil, ceil(x))
LF_UNARY(htrunc, h2trunc, trunc(x))
LF_UNARY(hrint, h2rint, rint(x))

/* As templates, they leave a mix of types to the operators of float. */
#define LF_OPERATOR(sign, name, name_of_pairs)                                                     \
  template <class T> std::enable_if_t<std::is_same_v<T, LF_ONE>, LF_ONE> operator sign(T a, T b) { \
    return name(a, b);                                                                             \
  }                                                                                                \
  inline LF_TWO operator sign(LF_TWO a, LF_TWO b) { return name_of_pairs(a, b); }                  \
  LF_CUDA_INLINE LF_ONE &operator sign##=(LF_ONE &a, LF_ONE b) { return a = name(a, b); }          \
  LF_CUDA_INLINE LF_TWO &operator sign##=(LF_TWO &a, LF_TWO b) { return a = name_of_pairs(a, b); }
LF_OPERATOR(+, __hadd, __hadd2)
LF_OPERATOR(-, __hsub, __hsub2)
LF_OPERATOR(*, __hmul, __hmul2)
LF_OPERATOR(/, __hdiv, __h2div)
LF_CUDA_INLINE LF_ONE &operator++(LF_ONE &x) { return x += 1; }
LF_CUDA_INLINE LF_ONE &operator--(LF_ONE &x) { return x -= 1; }
LF_CUDA_INLINE LF_ONE operator++(LF_ONE &x, int) { return std::exchange(x, __hadd(x, LF_ONE(1))); }
LF_CUDA_INLINE LF_ONE operator--(LF_ONE &x, int) { return std::exchange(x, __hsub(x, LF_ONE(1))); }
inline LF_ONE operator-(LF_ONE x) { return __hneg(x); }
inline LF_TWO operator-(LF_TWO x) { return __hneg2(x); }

#define LF_COMPARISON(name, result)                                                                \
  inline bool __h##name(LF_ONE first, LF_ONE second) {                                             \
    const float a = first, b = second;                                                             \
    return result;                                                                                 \
  }                                                                                                \
  inline LF_TWO __h##name##2(LF_TWO a, LF_TWO b) {                                                 \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                             \
  }                                                                                                \
  inline bool __hb##name##2(LF_TWO a, LF_TWO b) {                                                  \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                             \
  }                                                                                                \
  inline unsigned __h##name##2_mask(LF_TWO a, LF_TWO b) {                                          \
    return (__h##name(a.x, b.x) ? 0xffffU : 0) | (__h##name(a.y, b.y) ? 0xffff0000U : 0);          \
  }
LF_COMPARISON(eq, a == b)
LF_COMPARISON(ne, a<b || a> b)
LF_COMPARISON(lt, a < b)
LF_COMPARISON(le, a <= b)
LF_COMPARISON(gt, a > b)
LF_COMPARISON(ge, a >= b)
inline bool __hisnan(LF_ONE x) { return isnan(float(x)); }
inline int __hisinf(LF_ONE x) { return !isinf(float(x)) ? 0 : float(x) > 0 ? 1 : -1; }

inline LF_ONE LF_NAMED(__float2, )(float x) { return x; }
inline LF_ONE LF_NAMED(__double2, )(double x) { return x; }
inline LF_ONE LF_NAMED(__float2, _rn)(float x) { return x; }
inline LF_ONE LF_NAMED(__float2, _rz)(float x) { return {x, LF_CUDA_TO_ZERO}; }
inline LF_ONE LF_NAMED(__float2, _rd)(float x) { return {x, LF_CUDA_DOWN}; }
inline LF_ONE LF_NAMED(__float2, _ru)(float x) { return {x, LF_CUDA_UP}; }
inline float LF_NAMED(__, 2float)(LF_ONE x) { return x; }

inline LF_TWO LF_NAMED(make_, 2)(LF_ONE x, LF_ONE y) { return {x, y}; }
inline LF_TWO LF_NAMED(__halves2, 2)(LF_ONE x, LF_ONE y) { return {x, y}; }
inline LF_TWO LF_NAMED(__float2, 2_rn)(float x) { return {x, x}; }
inline LF_TWO LF_NAMED(__floats2, 2_rn)(float x, float y) { return {x, y}; }
inline LF_TWO LF_NAMED(__float22, 2_rn)(float2 pair) { return {pair.x, pair.y}; }
inline float2 LF_NAMED(__, 22float2)(LF_TWO pair) { return {pair.x, pair.y}; }
inline float __low2float(LF_TWO pair) { return pair.x; }
inline float __high2float(LF_TWO pair) { return pair.y; }
inline LF_ONE LF_NAMED(__low2, )(LF_TWO pair) { return pair.x; }
inline LF_ONE LF_NAMED(__high2, )(LF_TWO pair) { return pair.y; }
inline LF_TWO LF_NAMED(__low2, 2)(LF_TWO pair) { return {pair.x, pair.x}; }
inline LF_TWO LF_NAMED(__high2, 2)(LF_TWO pair) { return {pair.y, pair.y}; }
inline LF_TWO LF_NAMED(__lows2, 2)(LF_TWO a, LF_TWO b) { return {a.x, b.x}; }
inline LF_TWO LF_NAMED(__highs2, 2)(LF_TWO a, LF_TWO b) { return {a.y, b.y}; }
inline LF_TWO __lowhigh2highlow(LF_TWO pair) { return {pair.y, pair.x}; }

#undef LF_BINARY
#undef LF_UNARY
#undef LF_OPERATOR
#undef LF_COMPARISON
#undef LF_ONE
#undef LF_TWO
#undef LF_ONE_RAW
#undef LF_TWO_RAW
#undef LF_NAMED
#undef LF_EXPONENT_BITS

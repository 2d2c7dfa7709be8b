/* Converts to and from half, bfloat16 and other floats that are narrower than a float. */
#include "cuda/include/lf_cuda/core.h"

#include <math.h>

unsigned lf_cuda_narrow(double value, int exponent, int fraction, lf_cuda_rounding rounding) {
  const unsigned sign_bit = 1U << (exponent + fraction), sign = signbit(value) ? sign_bit : 0;
  const unsigned infinity = sign_bit - (1U << fraction);
  if (isnan(value)) return sign_bit - 1;
  if (isinf(value)) return sign | infinity;
  const int least_power = 2 - (1 << (exponent - 1));
  const int power = value != 0 && ilogb(value) > least_power ? ilogb(value) : least_power;
  const double units = ldexp(fabs(value), fraction - power);
  const bool is_nearest = rounding == LF_CUDA_NEAREST;
  const bool goes_out = rounding == (sign ? LF_CUDA_DOWN : LF_CUDA_UP);
  const double whole = is_nearest ? rint(units) : goes_out ? ceil(units) : floor(units);
  /* The leading bit of a normal number adds 1 to the exponent, and so does a carry. */
  const unsigned bits = ((unsigned)(power - least_power) << fraction) + (unsigned)whole;
  return sign | (bits < infinity ? bits : is_nearest || goes_out ? infinity : infinity - 1);
}

float lf_cuda_widen(unsigned bits, int exponent, int fraction) {
  const unsigned top = (1U << exponent) - 1, biased = bits >> fraction & top;
  const unsigned low = bits & ((1U << fraction) - 1);
  const int power = (biased ? (int)biased : 1) - (int)(top / 2) - fraction;
  const float size = biased == top ? (low ? NAN : INFINITY)
                                   : ldexpf((float)(biased ? low | 1U << fraction : low), power);
  return bits >> (exponent + fraction) & 1 ? -size : size;
}

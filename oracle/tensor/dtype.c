#include "oracle/tensor/dtype.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

const dtype_info DTYPES[DTYPE_COUNT] = {
    {"f16", "float16", 2, 1, kDLFloat, 0x1p-11, 65504, 0, 0},
    {"bf16", "bfloat16", 2, 1, kDLBfloat, 0x1p-8, 0x1.fep127, 0, 0},
    {"f32", "float32", 4, 1, kDLFloat, 0x1p-24, FLT_MAX, 0, 0},
    {"f64", "float64", 8, 1, kDLFloat, 0x1p-53, DBL_MAX, 0, 0},
    {"c64", "complex64", 8, 2, kDLComplex, 0x1p-24, FLT_MAX, 0, 0},
    {"c128", "complex128", 16, 2, kDLComplex, 0x1p-53, DBL_MAX, 0, 0},
    {"i8", "int8", 1, 1, kDLInt, 0, 0, INT8_MIN, INT8_MAX},
    {"u8", "uint8", 1, 1, kDLUInt, 0, 0, 0, UINT8_MAX},
    {"i16", "int16", 2, 1, kDLInt, 0, 0, INT16_MIN, INT16_MAX},
    {"i32", "int32", 4, 1, kDLInt, 0, 0, INT32_MIN, INT32_MAX},
    {"i64", "int64", 8, 1, kDLInt, 0, 0, INT64_MIN, INT64_MAX},
    {"bool", "bool_", 1, 1, LF_BOOL, 0, 0, 0, 1},
};

bool dtype_from_name(const char *name, dtype *type) {
  const char *dot = strrchr(name, '.');
  if (dot) name = dot + 1;
  for (int i = 0; i < DTYPE_COUNT; i++) {
    if (strcasecmp(name, DTYPES[i].name) != 0 && strcasecmp(name, DTYPES[i].long_name) != 0)
      continue;
    *type = (dtype)i;
    return true;
  }
  return false;
}

/* The two 16-bit formats differ only in how many of their bits are the fraction. */
static int fraction_bits(dtype type) { return type == DTYPE_F16 ? 10 : 7; }

static double power_of_two(int exponent) {
  const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static double decode_half(unsigned bits, int fraction) {
  const int top = (1 << (15 - fraction)) - 1, bias = top / 2;
  const int exponent = (int)((bits & 0x7fffU) >> fraction);
  const unsigned rest = bits & ((1U << fraction) - 1);
  double magnitude;
  if (exponent == top)
    magnitude = rest ? (double)NAN : (double)INFINITY;
  else if (exponent == 0)
    magnitude = rest * power_of_two(1 - bias - fraction);
  else
    magnitude = (rest + (1U << fraction)) * power_of_two(exponent - bias - fraction);
  return bits & 0x8000U ? -magnitude : magnitude;
}

static uint16_t encode_half(double value, int fraction) {
  const int top = (1 << (15 - fraction)) - 1, bias = top / 2;
  const long sign = signbit(value) ? 0x8000 : 0, infinity = (long)top << fraction;
  if (isnan(value)) return (uint16_t)(infinity | 1L << (fraction - 1));
  const double magnitude = fabs(value);
  if (magnitude >= power_of_two(bias + 1)) return (uint16_t)(sign | infinity);
  const int exponent = magnitude < power_of_two(1 - bias) ? 1 - bias : ilogb(magnitude);
  /* The leading bit, and any carry from rounding, add into the exponent field. */
  const long significand = lrint(magnitude * power_of_two(fraction - exponent));
  return (uint16_t)(sign | (((long)(exponent + bias - 1) << fraction) + significand));
}

#define LOAD(type)                                                                                 \
  do {                                                                                             \
    type loaded;                                                                                   \
    memcpy(&loaded, (const char *)data + index * (int64_t)sizeof loaded, sizeof loaded);           \
    return loaded;                                                                                 \
  } while (0)

#define STORE(type, value)                                                                         \
  memcpy((char *)data + index * (int64_t)sizeof(type), &(type){(type)(value)}, sizeof(type))

static uint16_t load_half(const void *data, int64_t index) { LOAD(uint16_t); }

double load_real(dtype type, const void *data, int64_t index) {
  if (type == DTYPE_F32 || type == DTYPE_C64) LOAD(float);
  if (type == DTYPE_F64 || type == DTYPE_C128) LOAD(double);
  if (dtype_is_exact(type)) return (double)load_integer(type, data, index);
  return decode_half(load_half(data, index), fraction_bits(type));
}

void store_real(dtype type, void *data, int64_t index, double value) {
  if (type == DTYPE_F32 || type == DTYPE_C64)
    STORE(float, value);
  else if (type == DTYPE_F64 || type == DTYPE_C128)
    STORE(double, value);
  else
    STORE(uint16_t, encode_half(value, fraction_bits(type)));
}

double round_to(dtype type, double value) {
  unsigned char number[8];
  store_real(type, number, 0, value);
  return load_real(type, number, 0);
}

double smallest_number(dtype type) {
  if (type == DTYPE_F16 || type == DTYPE_BF16) return decode_half(1, fraction_bits(type));
  return type == DTYPE_F32 || type == DTYPE_C64 ? (double)FLT_TRUE_MIN : DBL_TRUE_MIN;
}

int64_t load_integer(dtype type, const void *data, int64_t index) {
  if (type == DTYPE_I64) LOAD(int64_t);
  if (type == DTYPE_I32) LOAD(int32_t);
  if (type == DTYPE_I16) LOAD(int16_t);
  if (type == DTYPE_I8) LOAD(int8_t);
  LOAD(uint8_t);
}

void store_integer(dtype type, void *data, int64_t index, int64_t value) {
  switch (DTYPES[type].bytes) {
  case 8: STORE(int64_t, value); break;
  case 4: STORE(int32_t, value); break;
  case 2: STORE(int16_t, value); break;
  default: STORE(uint8_t, value);
  }
}

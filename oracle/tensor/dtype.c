#include "oracle/tensor/dtype.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The end of a row: the facts that follow from a type's kind and its width in bits. */
#define FLOATING(fraction, top)                                                                    \
  .fraction_bits = (fraction), .roundoff = 0.5 / (double)(INT64_C(1) << (fraction)),               \
  .largest = (top)
#define REAL(dlpack, bits, fraction, top)                                                          \
  .kind = KIND_FLOAT, .code = (dlpack), .bytes = (bits) / 8, .parts = 1, FLOATING(fraction, top)
#define COMPLEX(bits, fraction, top)                                                               \
  .kind = KIND_COMPLEX, .code = kDLComplex, .bytes = (bits) / 8, .parts = 2, FLOATING(fraction, top)
#define SIGNED(bits)                                                                               \
  .kind = KIND_SIGNED, .code = kDLInt, .bytes = (bits) / 8, .parts = 1, .min = INT##bits##_MIN,    \
  .max = INT##bits##_MAX
#define UNSIGNED(bits)                                                                             \
  .kind = KIND_UNSIGNED, .code = kDLUInt, .bytes = (bits) / 8, .parts = 1, .max = UINT##bits##_MAX
#define BOOLEAN .kind = KIND_BOOL, .code = LF_BOOL, .bytes = 1, .parts = 1, .max = 1

/* Columns: our name, C's, NumPy's, PyTorch's, the format of Python's `struct`, and the kind. */
const dtype_info DTYPES[DTYPE_COUNT] = {
    [DTYPE_F16] = {"f16", "uint16_t", "float16", "float16", 'e', "float16",
                   REAL(kDLFloat, 16, 10, 65504)},
    [DTYPE_BF16] = {"bf16", "uint16_t", NULL, "bfloat16", 0, "bfloat16",
                    REAL(kDLBfloat, 16, 7, 0x1.fep127)},
    [DTYPE_F32] = {"f32", "float", "float32", "float32", 'f', "float32",
                   REAL(kDLFloat, 32, 23, FLT_MAX)},
    [DTYPE_F64] = {"f64", "double", "float64", "float64", 'd', "float64",
                   REAL(kDLFloat, 64, 52, DBL_MAX)},
    [DTYPE_C64] = {"c64", "float", "complex64", "complex64", 'f', "complex64",
                   COMPLEX(64, 23, FLT_MAX)},
    [DTYPE_C128] = {"c128", "double", "complex128", "complex128", 'd', "complex128",
                    COMPLEX(128, 52, DBL_MAX)},
    [DTYPE_I8] = {"i8", "int8_t", "int8", "int8", 'b', "int8", SIGNED(8)},
    [DTYPE_U8] = {"u8", "uint8_t", "uint8", "uint8", 'B', "uint8", UNSIGNED(8)},
    [DTYPE_I16] = {"i16", "int16_t", "int16", "int16", 'h', "int16", SIGNED(16)},
    [DTYPE_I32] = {"i32", "int32_t", "int32", "int32", 'i', "int32", SIGNED(32)},
    [DTYPE_I64] = {"i64", "int64_t", "int64", "int64", 'q', "int64", SIGNED(64)},
    [DTYPE_BOOL] = {"bool", "uint8_t", "bool_", "bool", '?', "bool_", BOOLEAN},
};

static bool is_named(const char *name, const char *known) {
  return known && strcasecmp(name, known) == 0;
}

bool dtype_from_name(const char *name, dtype *type) {
  const char *dot = strrchr(name, '.');
  if (dot) name = dot + 1;
  for (int i = 0; i < DTYPE_COUNT; i++) {
    const dtype_info *row = &DTYPES[i];
    if (!is_named(name, row->name) && !is_named(name, row->numpy_name) &&
        !is_named(name, row->torch_name))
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

#include "oracle/tensor/dtype.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The end of a row: the facts that follow from a type's kind and its width in bits. */
#define FLOATING(fraction, least, most)                                                            \
  .fraction_bits = (fraction), .roundoff = 0.5 / (double)(INT64_C(1) << (fraction)),               \
  .smallest = (least), .largest = (most)
#define SINGLE FLOATING(23, FLT_TRUE_MIN, FLT_MAX)
#define DOUBLE FLOATING(52, DBL_TRUE_MIN, DBL_MAX)
#define ELEMENT(its_kind, dlpack_code, bits)                                                       \
  .kind = (its_kind), .code = (dlpack_code), .bytes = (bits) / 8,                                  \
  .parts = 1 + ((its_kind) == KIND_COMPLEX)
#define REAL(bits) ELEMENT(KIND_FLOAT, kDLFloat, bits)
#define COMPLEX(bits) ELEMENT(KIND_COMPLEX, kDLComplex, bits)
#define SIGNED(bits)                                                                               \
  ELEMENT(KIND_SIGNED, kDLInt, bits), .min = INT##bits##_MIN, .max = INT##bits##_MAX
#define UNSIGNED(bits) ELEMENT(KIND_UNSIGNED, kDLUInt, bits), .max = UINT##bits##_MAX

/* Columns: our name, C's, NumPy's, PyTorch's, the format of Python's `struct`, and the kind. */
const dtype_info DTYPES[DTYPE_COUNT] = {
    [DTYPE_F16] = {"f16", "uint16_t", "float16", "float16", 'e', REAL(16),
                   FLOATING(10, 0x1p-24, 65504)},
    [DTYPE_BF16] = {"bf16", "uint16_t", NULL, "bfloat16", 0, ELEMENT(KIND_FLOAT, kDLBfloat, 16),
                    FLOATING(7, 0x1p-133, 0x1.fep127)},
    [DTYPE_F32] = {"f32", "float", "float32", "float32", 'f', REAL(32), SINGLE},
    [DTYPE_F64] = {"f64", "double", "float64", "float64", 'd', REAL(64), DOUBLE},
    [DTYPE_C64] = {"c64", "float", "complex64", "complex64", 'f', COMPLEX(64), SINGLE},
    [DTYPE_C128] = {"c128", "double", "complex128", "complex128", 'd', COMPLEX(128), DOUBLE},
    [DTYPE_I8] = {"i8", "int8_t", "int8", "int8", 'b', SIGNED(8)},
    [DTYPE_U8] = {"u8", "uint8_t", "uint8", "uint8", 'B', UNSIGNED(8)},
    [DTYPE_I16] = {"i16", "int16_t", "int16", "int16", 'h', SIGNED(16)},
    [DTYPE_I32] = {"i32", "int32_t", "int32", "int32", 'i', SIGNED(32)},
    [DTYPE_I64] = {"i64", "int64_t", "int64", "int64", 'q', SIGNED(64)},
    [DTYPE_BOOL] = {"bool", "uint8_t", "bool_", "bool", '?', ELEMENT(KIND_BOOL, LF_BOOL, 8),
                    .max = 1},
    [DTYPE_U16] = {"u16", "uint16_t", "uint16", "uint16", 'H', UNSIGNED(16)},
};

static bool is_named(const char *name, const char *known) {
  return known && strcasecmp(name, known) == 0;
}

bool dtype_from_name(const char *name, dtype *type) {
  const char *dot = strrchr(name, '.');
  if (dot) name = dot + 1;
  for (int i = 0; i < DTYPE_COUNT; i++)
    if (is_named(name, DTYPES[i].name) || is_named(name, DTYPES[i].numpy_name) ||
        is_named(name, DTYPES[i].torch_name)) {
      *type = (dtype)i;
      return true;
    }
  return false;
}

static double power_of_two(int exponent) {
  const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* The 16-bit formats differ only in how many of their bits are the fraction. */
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

/* Number `index` of `data`, as a C type that needs no alignment. */
#define NUMBER(type)                                                                               \
  (((struct __attribute__((packed, may_alias)) { type value; } *)data)[index].value)

double load_real(dtype type, const void *data, int64_t index) {
  if (dtype_is_exact(type)) return (double)load_exact(type, data, index);
  switch (number_bytes(type)) {
  case 8: return NUMBER(double);
  case 4: return NUMBER(float);
  default: return decode_half(NUMBER(uint16_t), DTYPES[type].fraction_bits);
  }
}

void store_real(dtype type, void *data, int64_t index, double value) {
  if (dtype_is_exact(type))
    store_integer(type, data, index, (wide_int)value);
  else if (number_bytes(type) == 8)
    NUMBER(double) = value;
  else if (number_bytes(type) == 4)
    NUMBER(float) = (float)value;
  else
    NUMBER(uint16_t) = encode_half(value, DTYPES[type].fraction_bits);
}

double round_to(dtype type, double value) {
  unsigned char number[8];
  store_real(type, number, 0, value);
  return load_real(type, number, 0);
}

wide_int load_exact(dtype type, const void *data, int64_t index) {
  const int64_t bits = load_integer(type, data, index);
  return DTYPES[type].kind == KIND_SIGNED ? (wide_int)bits : (wide_int)(uint64_t)bits;
}

int64_t load_integer(dtype type, const void *data, int64_t index) {
  const bool is_signed = DTYPES[type].kind == KIND_SIGNED;
  switch (number_bytes(type)) {
  case 8: return NUMBER(int64_t);
  case 4: return is_signed ? NUMBER(int32_t) : (int64_t)NUMBER(uint32_t);
  case 2: return is_signed ? NUMBER(int16_t) : (int64_t)NUMBER(uint16_t);
  default: return is_signed ? NUMBER(int8_t) : (int64_t)NUMBER(uint8_t);
  }
}

void store_integer(dtype type, void *data, int64_t index, wide_int value) {
  switch (number_bytes(type)) {
  case 8: NUMBER(uint64_t) = (uint64_t)value; break;
  case 4: NUMBER(uint32_t) = (uint32_t)value; break;
  case 2: NUMBER(uint16_t) = (uint16_t)value; break;
  default: NUMBER(uint8_t) = (uint8_t)value;
  }
}

phrase integer_text(wide_int value) {
  phrase out;
  PRINT_TO(out.text, "%s%" PRIu64, value < 0 ? "-" : "", (uint64_t)(value < 0 ? -value : value));
  return out;
}

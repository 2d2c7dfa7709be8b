#include "oracle/tensor/dtype.h"

#include "support/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The end of a row: the facts that follow from a type's kind and its width in bits. */
#define FLOATING(fraction, least, most) STORED_FLOAT(fraction, least, most, fraction)
#define STORED_FLOAT(fraction, least, most, computed_fraction)                                     \
  .fraction_bits = (fraction), .spacing = 1 / (double)(INT64_C(1) << (fraction)),                  \
  .roundoff = 0.5 / (double)(INT64_C(1) << (computed_fraction)), .smallest = (least),              \
  .largest = (most)
/* Kernels only store 8-bit floats. They compute in bf16 or a finer type. */
#define EIGHT_BITS(dlpack_code, fraction, least, most)                                             \
  ELEMENT(KIND_FLOAT, dlpack_code, 8), STORED_FLOAT(fraction, least, most, 7)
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
dtype_info DTYPES[DTYPE_LIMIT] = {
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
    [DTYPE_U32] = {"u32", "uint32_t", "uint32", "uint32", 'I', UNSIGNED(32)},
    [DTYPE_U64] = {"u64", "uint64_t", "uint64", "uint64", 'Q', UNSIGNED(64)},
    [DTYPE_F8E4M3] = {"f8e4m3", "uint8_t", NULL, "float8_e4m3fn", 0,
                      EIGHT_BITS(LF_F8E4M3, 3, 0x1p-9, 448), .lacks_infinity = true},
    [DTYPE_F8E5M2] = {"f8e5m2", "uint8_t", NULL, "float8_e5m2", 0,
                      EIGHT_BITS(LF_F8E5M2, 2, 0x1p-16, 57344)},
};

/* The priority puts this before the constructors that register targets. */
__attribute__((constructor(101))) static void add_opaque_rows(void) {
  static char names[MAX_OPAQUE_BYTES][sizeof "bytes(512)"];
  for (int bytes = 1; bytes <= MAX_OPAQUE_BYTES; bytes++) {
    PRINT_TO(names[bytes - 1], "bytes(%d)", bytes);
    DTYPES[opaque_dtype(bytes)] =
        (dtype_info){names[bytes - 1], "uint8_t",      .struct_format = 'B', .kind = KIND_OPAQUE,
                     .code = kDLUInt,  .bytes = bytes, .parts = bytes,       .max = UINT8_MAX};
  }
}

static bool is_named(const char *name, const char *known) {
  return known && strcasecmp(name, known) == 0;
}

bool dtype_from_name(const char *name, dtype *type) {
  const char *dot = strrchr(name, '.');
  if (dot) name = dot + 1;
  for (int i = 0; i < DTYPE_LIMIT; i++)
    if (is_named(name, DTYPES[i].name) || is_named(name, DTYPES[i].numpy_name) ||
        is_named(name, DTYPES[i].torch_name)) {
      *type = (dtype)i;
      return true;
    }
  return false;
}

/* The floats of 8 and 16 bits differ only in how many of their bits are the fraction, and in
 * whether they have infinities. */
typedef struct {
  int fraction, bias;
  unsigned sign;     /* the sign bit */
  unsigned overflow; /* the lowest bits that are no finite number */
  unsigned nan;
} short_format;

static short_format format_of(const dtype_info *row) {
  const int fraction = row->fraction_bits;
  const unsigned sign = 1U << (8 * row->bytes - 1), infinity = sign - (1U << fraction);
  const int bias = (int)(infinity >> fraction) / 2;
  if (row->lacks_infinity) return (short_format){fraction, bias, sign, sign - 1, sign - 1};
  return (short_format){fraction, bias, sign, infinity, infinity | 1U << (fraction - 1)};
}

static double decode_short(unsigned bits, short_format f) {
  const unsigned size = bits & (f.sign - 1), rest = bits & ((1U << f.fraction) - 1);
  const int exponent = (int)(size >> f.fraction);
  double magnitude;
  if (size >= f.overflow)
    magnitude = rest ? (double)NAN : (double)INFINITY;
  else if (exponent == 0)
    magnitude = rest * power_of_two(1 - f.bias - f.fraction);
  else
    magnitude = (rest + (1U << f.fraction)) * power_of_two(exponent - f.bias - f.fraction);
  return bits & f.sign ? -magnitude : magnitude;
}

static unsigned encode_short(double value, short_format f) {
  const unsigned sign = signbit(value) ? f.sign : 0;
  if (isnan(value)) return f.nan;
  const double magnitude = fabs(value);
  if (magnitude >= power_of_two(f.bias + 2)) return sign | f.overflow;
  const int exponent = magnitude < power_of_two(1 - f.bias) ? 1 - f.bias : ilogb(magnitude);
  /* The leading bit, and any carry from rounding, add into the exponent field. */
  const long significand = lrint(magnitude * power_of_two(f.fraction - exponent));
  const long size = ((long)(exponent + f.bias - 1) << f.fraction) + significand;
  return sign | (size < (long)f.overflow ? (unsigned)size : f.overflow);
}

/* Number `index` of `data`, as a C type that needs no alignment. */
#define NUMBER(type)                                                                               \
  (((struct __attribute__((packed, may_alias)) { type value; } *)data)[index].value)

double load_real(dtype type, const void *data, int64_t index) {
  if (dtype_is_exact(type)) return (double)load_exact(type, data, index);
  switch (number_bytes(type)) {
  case 8: return NUMBER(double);
  case 4: return NUMBER(float);
  default: return decode_short((unsigned)load_integer(type, data, index), format_of(&DTYPES[type]));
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
    store_integer(type, data, index, encode_short(value, format_of(&DTYPES[type])));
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

static uint64_t sign_bit(dtype type) { return UINT64_C(1) << (8 * number_bytes(type) - 1); }

wide_int load_place(dtype type, const void *data, int64_t index) {
  if (dtype_is_exact(type)) return load_exact(type, data, index);
  const uint64_t bits = (uint64_t)load_integer(type, data, index), sign = sign_bit(type);
  if (isnan(load_real(type, data, index))) return sign - 1;
  return bits & sign ? -(wide_int)(bits - sign) : (wide_int)bits;
}

void store_place(dtype type, void *data, int64_t index, wide_int place) {
  const bool has_sign_bit = place < 0 && !dtype_is_exact(type);
  store_integer(type, data, index, has_sign_bit ? sign_bit(type) - place : place);
}

wide_int real_place(dtype type, double value) {
  unsigned char number[8];
  store_real(type, number, 0, value);
  return load_place(type, number, 0);
}

phrase integer_text(wide_int value) {
  phrase out;
  PRINT_TO(out.text, "%s%" PRIu64, value < 0 ? "-" : "", (uint64_t)(value < 0 ? -value : value));
  return out;
}

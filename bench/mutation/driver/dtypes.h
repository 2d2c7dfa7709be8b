/* The driver's own view of the dtypes. A long double holds every part of every one exactly. */
#ifndef MUTATION_DTYPES_H
#define MUTATION_DTYPES_H

#include "../narrow_floats.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

typedef enum { F16, BF16, F32, F64, I8, U8, I16, I32, I64, BOOL } part_type;

typedef struct {
  const char *name;
  part_type part;
  int parts, part_size;
  double rounding, least_normal; /* both 0 for integers */
} dtype;

static inline const dtype *dtype_named(const char *name) {
  static const dtype all[] = {{"f16", F16, 1, 2, 0x1p-11, 0x1p-14},
                              {"bf16", BF16, 1, 2, 0x1p-8, FLT_MIN},
                              {"f32", F32, 1, 4, 0x1p-24, FLT_MIN},
                              {"f64", F64, 1, 8, 0x1p-53, DBL_MIN},
                              {"c64", F32, 2, 4, 0x1p-24, FLT_MIN},
                              {"c128", F64, 2, 8, 0x1p-53, DBL_MIN},
                              {"i8", I8, 1, 1, 0, 0},
                              {"u8", U8, 1, 1, 0, 0},
                              {"i16", I16, 1, 2, 0, 0},
                              {"i32", I32, 1, 4, 0, 0},
                              {"i64", I64, 1, 8, 0, 0},
                              {"bool", BOOL, 1, 1, 0, 0}};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++)
    if (strcmp(all[i].name, name) == 0) return &all[i];
  return NULL;
}

static inline bool is_integer(const dtype *type) { return type->rounding == 0; }
static inline int64_t item_size(const dtype *type) {
  return (int64_t)type->parts * type->part_size;
}

static inline long double read_part(const dtype *type, const void *item, int part) {
  switch (type->part) {
  case F16: return from_f16(*(const uint16_t *)item);
  case BF16: return from_bf16(*(const uint16_t *)item);
  case F32: return ((const float *)item)[part];
  case F64: return ((const double *)item)[part];
  case I8: return *(const int8_t *)item;
  case I16: return *(const int16_t *)item;
  case I32: return *(const int32_t *)item;
  case I64: return (long double)*(const int64_t *)item;
  default: return *(const uint8_t *)item;
  }
}

static inline void write_float(const dtype *type, void *item, int part, double value) {
  switch (type->part) {
  case F16: *(uint16_t *)item = to_f16((float)value); break;
  case BF16: *(uint16_t *)item = to_bf16((float)value); break;
  case F32: ((float *)item)[part] = (float)value; break;
  default: ((double *)item)[part] = value;
  }
}

/* Keeps the low bits. */
static inline void write_integer(const dtype *type, void *item, int64_t value) {
  switch (type->part) {
  case BOOL: *(uint8_t *)item = value > 0; break;
  case I16: *(int16_t *)item = (int16_t)value; break;
  case I32: *(int32_t *)item = (int32_t)value; break;
  case I64: *(int64_t *)item = value; break;
  default: *(uint8_t *)item = (uint8_t)value;
  }
}

#endif

/* The kinds of values that the driver tries, the most ordinary first. */
#ifndef MUTATION_VALUES_H
#define MUTATION_VALUES_H

#include "chance.h"
#include "dtypes.h"

typedef enum {
  ORDINARY,
  POSITIVE,
  NEGATIVE,
  PEAKED, /* one element of each row stands far above the others */
  SPARSE, /* that element among zeros */
  TINY,
  LARGE,
  LARGE_NEGATIVE,
  MIXED, /* in magnitude */
  VALUE_KINDS
} value_kind;

static const char *const VALUE_NAMES[VALUE_KINDS] = {"ordinary", "positive",       "negative",
                                                     "peaked",   "sparse",         "tiny",
                                                     "large",    "large-negative", "mixed"};

static inline double float_of_kind(const dtype *type, value_kind kind, bool is_peak) {
  const double value = 2 * random_fraction();
  const int widest = type->part == F16 ? 14 : 23; /* up to 1.7e7, or what f16 can hold */
  switch (kind) {
  case POSITIVE: return fabs(value);
  case NEGATIVE: return -fabs(value);
  case PEAKED: return is_peak ? 100 + value : value;
  case SPARSE: return is_peak ? value : 0;
  case TINY: return value * 0x1p-12;
  case LARGE: return ldexp(value, widest);
  case LARGE_NEGATIVE: return -ldexp(1 + fabs(value) / 2, widest);
  case MIXED: return ldexp(value, (int)random_integer(-widest, widest));
  default: return value;
  }
}

static inline int64_t integer_of_kind(const dtype *type, value_kind kind, bool is_peak) {
  const int unused_bits = 64 - 8 * type->part_size;
  const int64_t full = (int64_t)random_bits() >> unused_bits;
  switch (kind) {
  case POSITIVE: return random_integer(1, 100);
  case NEGATIVE: return random_integer(-100, -1);
  case PEAKED: return is_peak ? 120 : random_integer(0, 100);
  case SPARSE: return is_peak ? random_integer(1, 100) : 0;
  case TINY: return random_integer(-1, 1);
  case LARGE: return full;
  case LARGE_NEGATIVE: return (INT64_MIN >> unused_bits) + random_integer(0, 20);
  case MIXED: return full >> random_integer(0, 63 - unused_bits);
  default: return random_integer(-100, 100);
  }
}

static inline void write_value(const dtype *type, void *item, value_kind kind, bool is_peak) {
  if (is_integer(type))
    write_integer(type, item, integer_of_kind(type, kind, is_peak));
  else
    for (int part = 0; part < type->parts; part++)
      write_float(type, item, part, float_of_kind(type, kind, is_peak));
}

static inline int64_t random_peak(int64_t width) {
  const int64_t places[] = {0, width - 1, width / 2, random_integer(0, width - 1),
                            random_integer(0, width - 1) / 256 * 256 + 255};
  return places[random_integer(0, 4)] % width;
}

#endif

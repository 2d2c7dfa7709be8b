#include "oracle/memory/filler.h"

#include "oracle/signature/signature.h"
#include "support/wide.h"

#include <math.h>
#include <string.h>

static pattern from_bits(dtype type, wide_int bits) {
  unsigned char number[8];
  store_integer(type, number, 0, bits);
  return pattern_of(number, number_bytes(type));
}

static pattern from_real(dtype type, double value) {
  unsigned char number[8];
  store_real(type, number, 0, value);
  return pattern_of(number, number_bytes(type));
}

/* An 8-bit float has too few NaNs to tell them apart. */
static bool has_payloads(dtype type) { return !dtype_is_exact(type) && number_bytes(type) > 1; }

/* The payload stands in the fraction's top bits, where conversions between types keep it. */
static pattern nan_pattern(dtype type, bool quiet, int payload) {
  const int bits = 8 * (int)number_bytes(type), fraction = DTYPES[type].fraction_bits;
  const int64_t infinity = ((INT64_C(1) << (bits - 1 - fraction)) - 1) << fraction;
  return from_bits(type, infinity | (int64_t)(quiet << 6 | payload) << (fraction - 7));
}

/* The NaN in the gaps of operand i has the payload i + 1. */
enum { OUTPUT_PAYLOAD = 0x2b };
_Static_assert(MAX_TENSORS + 1 <= OUTPUT_PAYLOAD, "each operand's gaps need a NaN of their own");

static pattern make_gap(dtype type, int pass, int index) {
  const dtype_info *info = &DTYPES[type];
  if (pass == 3 || (dtype_is_bool(type) && pass == 1)) return from_bits(type, 0);
  if (dtype_is_bool(type)) return from_bits(type, 1 + index + 8 * pass);
  if (dtype_is_exact(type))
    return from_bits(type, pass == 0   ? info->max / 3 * 2 + index
                           : pass == 1 ? info->max - index
                                       : info->min + index);
  if (pass == 0)
    return has_payloads(type) ? nan_pattern(type, true, 1 + index) : from_real(type, NAN);
  return from_real(type, (pass == 1 ? 1 : -1) * info->largest * (1 - (1 + index) / 64.0));
}

static pattern make_output(dtype type, int pass) {
  static const uint64_t bytes[PASS_COUNT] = {0xa5, 0x4c, 0x96, 0x69};
  const uint64_t repeated = bytes[pass] * (UINT64_MAX / 255);
  if (!has_payloads(type)) return from_bits(type, repeated);
  if (pass % 2 == 0) return nan_pattern(type, false, OUTPUT_PAYLOAD);
  return from_real(type, pass == 1 ? 77.7777777 : -55.5555555);
}

typedef struct {
  pattern gaps[PASS_COUNT][MAX_TENSORS], outputs[PASS_COUNT];
  pattern quieted; /* what arithmetic makes of an output's signalling NaN */
  bool made;
} fillers;

static const fillers *fillers_for(dtype type) {
  static fillers all[DTYPE_COUNT];
  type = fill_dtype(type);
  fillers *f = &all[type];
  if (f->made) return f;
  for (int pass = 0; pass < PASS_COUNT; pass++) {
    f->outputs[pass] = make_output(type, pass);
    for (int i = 0; i < MAX_TENSORS; i++) f->gaps[pass][i] = make_gap(type, pass, i);
  }
  if (has_payloads(type)) f->quieted = nan_pattern(type, true, OUTPUT_PAYLOAD);
  f->made = true;
  return f;
}

const pattern *gap_filler(dtype type, int pass, int index) {
  return &fillers_for(type)->gaps[pass][index];
}

const pattern *output_filler(dtype type, int pass) { return &fillers_for(type)->outputs[pass]; }

/* How many leading bytes cannot hold the pattern's number, which has 4 or 8 bytes. Compares whole
 * blocks of 32-bit words, which vectorises. */
WIDE static int64_t bytes_without(const char *values, int64_t bytes, const pattern *p,
                                  int64_t size) {
  enum { WORDS = 32 };
  uint32_t wanted; /* the number's high word, as the low one is often 0 */
  memcpy(&wanted, p->bytes + size - 4, 4);
  int64_t at = 0;
  for (uint32_t found = 0; at + 4 * (int64_t)WORDS <= bytes; at += 4 * (int64_t)WORDS) {
    for (int64_t i = 0; i < WORDS; i++) {
      uint32_t word;
      memcpy(&word, values + at + 4 * i, 4);
      found |= word == wanted;
    }
    if (found) break;
  }
  return at;
}

static inline int64_t find_sized(const char *values, int64_t from, int64_t numbers,
                                 const pattern *p, int64_t size) {
  for (int64_t i = from; i < numbers; i++)
    if (memcmp(values + i * size, p->bytes, (size_t)size) == 0) return i;
  return -1;
}

int64_t find_filler(dtype type, const void *values, int64_t from, int64_t numbers,
                    const pattern *p) {
  const int64_t size = number_bytes(type);
  if (size >= 4)
    from += bytes_without((const char *)values + from * size, (numbers - from) * size, p, size) >>
            (size == 4 ? 2 : 3);
  /* Constant sizes turn each memcmp into one comparison. */
  switch (size) {
  case 1: return find_sized(values, from, numbers, p, 1);
  case 2: return find_sized(values, from, numbers, p, 2);
  case 4: return find_sized(values, from, numbers, p, 4);
  default: return find_sized(values, from, numbers, p, 8);
  }
}

bool stems_from_filler(dtype type, const void *values, int64_t numbers) {
  return has_payloads(type) &&
         find_filler(type, values, 0, numbers, &fillers_for(type)->quieted) >= 0;
}

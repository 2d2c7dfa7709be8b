#include "oracle/model/values.h"

#include "oracle/model/ordered_values.h"
#include "oracle/model/styled_values.h"
#include "support/wide.h"

#include <math.h>

enum { BATCH = 16 };

/* Values lie on a grid of 2^bits points: enough for them to be distinct, and few enough for their
 * sums to be exact, so that most kernels give the same bits in any order of summation. */
static int grid_bits(dtype type, int64_t numbers) {
  const dtype_info *info = &DTYPES[type];
  const bool is_unsigned = info->kind == KIND_UNSIGNED;
  const int64_t most = !dtype_is_exact(type) ? min64(info->fraction_bits, 20)
                       : info->bytes == 1    ? 7 + is_unsigned
                       : info->bytes == 8    ? 16
                                             : 10;
  int bits = is_unsigned ? 8 : 6;
  while (bits < most && INT64_C(1) << bits < numbers) bits++;
  return bits;
}

/* A permutation of the grid for each key. */
static inline int32_t grid_point(uint32_t i, uint64_t key, int bits) {
  const uint32_t mask = (1U << bits) - 1;
  uint32_t k = (i * ((uint32_t)key | 1) + (uint32_t)(key >> 20)) & mask;
  k ^= k >> (bits / 2);
  k = (k * ((uint32_t)(key >> 40) | 1)) & mask;
  return (int32_t)(k ^ k >> (bits / 2));
}

typedef struct {
  uint64_t key;
  int bits;
  double first, spacing;
} grid;

static inline double grid_value(grid g, uint32_t i) {
  return g.first + g.spacing * grid_point(i, g.key, g.bits);
}

WIDE static void fill_grid(dtype type, void *out, uint32_t count, grid g) {
  uint32_t done = 0;
  if (number_bytes(type) == sizeof(float))
    for (float *batch = out; done + BATCH <= count; done += BATCH, batch += BATCH)
      for (uint32_t i = 0; i < BATCH; i++) batch[i] = (float)grid_value(g, done + i);
  if (number_bytes(type) == sizeof(double))
    for (double *batch = out; done + BATCH <= count; done += BATCH, batch += BATCH)
      for (uint32_t i = 0; i < BATCH; i++) batch[i] = grid_value(g, done + i);
  for (; done < count; done++) store_real(type, out, done, grid_value(g, done));
}

static void fill_reals(dtype type, void *out, int64_t numbers, uint64_t key, real_range r) {
  const int bits = grid_bits(type, numbers);
  const int64_t points = INT64_C(1) << bits, size = number_bytes(type);
  const double spacing = (r.high - r.low) / (double)points, first = r.low + spacing / 2;
  for (int64_t start = 0; start < numbers; start += points) {
    const grid g = {hash_add(key, (uint64_t)(start >> bits)), bits, first, spacing};
    fill_grid(type, (char *)out + start * size, (uint32_t)min64(points, numbers - start), g);
  }
}

/* Never 0, so that a kernel may divide. */
static void fill_small_integers(dtype type, void *out, int64_t count, uint64_t key) {
  const int bits = grid_bits(type, count);
  const bool is_unsigned = DTYPES[type].kind == KIND_UNSIGNED;
  for (int64_t i = 0; i < count; i++) {
    const int64_t point = grid_point((uint32_t)i, hash_add(key, (uint64_t)(i >> bits)), bits);
    const int64_t centred = point - (INT64_C(1) << (bits - 1));
    store_integer(type, out, i,
                  is_unsigned ? 1 + (point == DTYPES[type].max ? 0 : point)
                              : centred + (centred >= 0));
  }
}

static void fill_integers(dtype type, void *out, int64_t count, uint64_t key, wide_range r) {
  const uint64_t width = (uint64_t)r.high - (uint64_t)r.low + 1; /* 0 stands for 2^64 */
  for (int64_t i = 0; i < count; i++) {
    const uint64_t draw = hash_add(key, (uint64_t)i);
    store_integer(type, out, i, r.low + (width ? draw % width : draw));
  }
}

static void draw_grid(const signature *sig, const test_case *c, int index, void *out) {
  const operand *o = &sig->operands[index];
  const dtype type = c->tensors[index].type;
  const int64_t numbers = tensor_numbers(&c->tensors[index]);
  const uint64_t key = hash_add(o->name_hash, c->seed);
  const bool ranged = o->values.low != NONE;
  if (!dtype_is_exact(type)) {
    real_range r = {-2, 2};
    if (ranged) {
      r = real_range_of(sig, o->values, &c->bound);
      r = (real_range){fmax(r.low, -DTYPES[type].largest), fmin(r.high, DTYPES[type].largest)};
    }
    fill_reals(type, out, numbers, key, r);
  } else if (ranged || dtype_is_bool(type) || dtype_is_opaque(type)) {
    fill_integers(type, out, numbers, key, integer_values(sig, o, type, &c->bound));
  } else {
    fill_small_integers(type, out, numbers, key);
  }
}

void grid_values(const signature *sig, const test_case *c, int index, void *out) {
  draw_grid(sig, c, index, out);
  order_values(sig, c, index, out);
}

void values_from_seed(const signature *sig, const test_case *c, int index, void *out) {
  draw_grid(sig, c, index, out);
  if (c->style != STYLE_GRID && !dtype_is_opaque(c->tensors[index].type))
    restyle_values(sig, c, index, out);
  order_values(sig, c, index, out);
}

bool leaves_default_range(const signature *sig, const test_case *c) {
  if (c->style == STYLE_GRID || c->style == STYLE_ENDS || c->style == STYLE_NONFINITE) return false;
  for (int i = 0; next_operand(sig->inputs & ~c->bound.absent, &i); i++)
    if (sig->operands[i].values.low == NONE && !dtype_is_opaque(c->tensors[i].type)) return true;
  return false;
}

bool may_be_nonfinite(const signature *sig) {
  for (int i = 0; i < sig->operand_count; i++)
    if (sig->operands[i].nonfinite) return true;
  return false;
}

/* What the zoo's kernels share. Everything here is right on every layout, so that a planted fault
 * is always in the kernel's own body. A `flat` index counts elements in row-major order. */
#ifndef ZOO_H
#define ZOO_H

#include <layoutfuzz.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANK = 8 };

static inline int64_t min_i64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_i64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t round_up(int64_t value, int64_t step) {
  return (value + step - 1) / step * step;
}

/* Geometry */

static inline int64_t item_size(const DLTensor *tensor) { return tensor->dtype.bits / 8; }

static inline int64_t element_count(const DLTensor *tensor) {
  int64_t count = 1;
  for (int dim = 0; dim < tensor->ndim; dim++) count *= tensor->shape[dim];
  return count;
}

static inline int64_t offset_of(const DLTensor *tensor, int64_t flat) {
  int64_t offset = 0;
  for (int dim = tensor->ndim - 1; dim >= 0 && flat > 0; dim--) {
    offset += flat % tensor->shape[dim] * tensor->strides[dim];
    flat /= tensor->shape[dim];
  }
  return offset;
}

/* The offset of the element that comes first in memory: below 0 if a stride is. */
static inline int64_t lowest_offset(const DLTensor *tensor) {
  int64_t offset = 0;
  for (int dim = 0; dim < tensor->ndim; dim++)
    offset += min_i64(0, (tensor->shape[dim] - 1) * tensor->strides[dim]);
  return offset;
}

/* How many elements' room lies between the lowest and the highest, both included. */
static inline int64_t span_of(const DLTensor *tensor) {
  int64_t span = 1;
  for (int dim = 0; dim < tensor->ndim; dim++)
    span += (tensor->shape[dim] - 1) * llabs(tensor->strides[dim]);
  return span;
}

/* Lists the dims from the widest stride to the narrowest. */
static inline void memory_order(const DLTensor *tensor, int order[MAX_RANK]) {
  for (int dim = 0; dim < MAX_RANK; dim++) order[dim] = dim;
  for (int dim = 1; dim < tensor->ndim; dim++) {
    int slot = dim;
    for (; slot > 0 && llabs(tensor->strides[order[slot - 1]]) < llabs(tensor->strides[dim]);
         slot--)
      order[slot] = order[slot - 1];
    order[slot] = dim;
  }
}

/* The flat index of the element that a walk through memory, lowest address first, visits at
 * `step`. `order` is from memory_order(). */
static inline int64_t flat_at_step(const DLTensor *tensor, const int *order, int64_t step) {
  int64_t position[MAX_RANK] = {0};
  for (int slot = tensor->ndim - 1; slot >= 0; slot--) {
    int dim = order[slot];
    int64_t extent = tensor->shape[dim];
    position[dim] = tensor->strides[dim] < 0 ? extent - 1 - step % extent : step % extent;
    step /= extent;
  }
  int64_t flat = 0;
  for (int dim = 0; dim < tensor->ndim; dim++) flat = flat * tensor->shape[dim] + position[dim];
  return flat;
}

/* Layout tests. As in PyTorch, they skip dims of size 1. */

/* `order` lists the dims, outermost first; NULL stands for row-major. */
static inline bool is_packed_as(const DLTensor *tensor, const int *order) {
  int64_t expected = 1;
  for (int slot = tensor->ndim - 1; slot >= 0; slot--) {
    int dim = order ? order[slot] : slot;
    if (tensor->shape[dim] != 1 && tensor->strides[dim] != expected) return false;
    expected *= tensor->shape[dim];
  }
  return true;
}

static inline bool is_contiguous(const DLTensor *tensor) { return is_packed_as(tensor, NULL); }

/* Packed in some order of the dims, with positive strides. */
static inline bool is_dense(const DLTensor *tensor) {
  int order[MAX_RANK];
  memory_order(tensor, order);
  return is_packed_as(tensor, order);
}

static inline bool is_channels_last(const DLTensor *tensor) {
  int order[MAX_RANK] = {0};
  for (int slot = 1; slot < tensor->ndim; slot++) order[slot] = slot % (tensor->ndim - 1) + 1;
  return is_packed_as(tensor, order);
}

static inline bool is_column_major(const DLTensor *tensor) {
  int order[MAX_RANK] = {0};
  for (int slot = 0; slot < tensor->ndim; slot++) order[slot] = tensor->ndim - 1 - slot;
  return is_packed_as(tensor, order);
}

/* A matrix whose rows are packed and in order, with or without padding between them. */
static inline bool has_pitched_rows(const DLTensor *matrix) {
  return matrix->strides[1] == 1 && matrix->strides[0] >= matrix->shape[1];
}

static inline bool same_strides(const DLTensor *a, const DLTensor *b) {
  for (int dim = 0; dim < a->ndim; dim++)
    if (a->strides[dim] != b->strides[dim]) return false;
  return true;
}

/* Elements */

static inline void *element(const DLTensor *tensor, int64_t flat) {
  return (char *)lf_data(tensor) + offset_of(tensor, flat) * item_size(tensor);
}

/* Defines NAME_at(tensor, flat) and NAME_at2(matrix, row, column). */
#define DEFINE_ACCESSORS(name, type)                                                               \
  typedef type name##_item;                                                                        \
  static inline name##_item *name##_at(const DLTensor *tensor, int64_t flat) {                     \
    return (name##_item *)lf_data(tensor) + offset_of(tensor, flat);                               \
  }                                                                                                \
  static inline name##_item *name##_at2(const DLTensor *matrix, int64_t row, int64_t column) {     \
    return (name##_item *)lf_data(matrix) +                                                        \
           (row * matrix->strides[0] + column * matrix->strides[1]);                               \
  }
DEFINE_ACCESSORS(f32, float)
DEFINE_ACCESSORS(f64, double)
DEFINE_ACCESSORS(u8, uint8_t)   /* bool too */
DEFINE_ACCESSORS(u16, uint16_t) /* the bits of f16 and bf16 */
DEFINE_ACCESSORS(i16, int16_t)
DEFINE_ACCESSORS(i32, int32_t)
DEFINE_ACCESSORS(i64, int64_t)

/* Copies between tensors of one dtype and element count, which must not share memory. */
static inline void copy_elements(const DLTensor *from, const DLTensor *to) {
  for (int64_t i = 0, count = element_count(from); i < count; i++)
    memcpy(element(to, i), element(from, i), (size_t)item_size(from));
}

/* Zeroed, aligned room for a row-major copy. */
static inline void *scratch_like(lf_call *call, const DLTensor *tensor) {
  return lf_scratch(call, (size_t)(element_count(tensor) * item_size(tensor)));
}

static inline void *pack(lf_call *call, const DLTensor *from) {
  char *packed = (char *)scratch_like(call, from);
  int64_t size = item_size(from);
  for (int64_t i = 0, count = element_count(from); i < count; i++)
    memcpy(packed + i * size, element(from, i), (size_t)size);
  return packed;
}

static inline void unpack(const void *packed, const DLTensor *to) {
  int64_t size = item_size(to);
  for (int64_t i = 0, count = element_count(to); i < count; i++)
    memcpy(element(to, i), (const char *)packed + i * size, (size_t)size);
}

/* Half precision, rounded to nearest even */

static inline float f16_to_float(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                    : exponent == 0 ? ldexpf((float)fraction, -24)
                                    : ldexpf((float)(fraction + 1024), exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static inline uint16_t f16_from_float(float value) {
  int sign = signbit(value) ? 0x8000 : 0;
  float magnitude = fabsf(value);
  if (isnan(value)) return 0x7e00;
  if (magnitude >= 65520.0f) return (uint16_t)(sign | 0x7c00);
  int exponent = magnitude < 0x1p-14f ? -14 : ilogbf(magnitude);
  int steps = (int)lrintf(ldexpf(magnitude, 10 - exponent));
  return (uint16_t)(sign | ((exponent + 14) * 1024 + steps));
}

static inline float bf16_to_float(uint16_t bits) {
  uint32_t wide = (uint32_t)bits << 16;
  float value;
  memcpy(&value, &wide, sizeof value);
  return value;
}

static inline uint16_t bf16_from_float(float value) {
  uint32_t wide;
  if (isnan(value)) return 0x7fc0;
  memcpy(&wide, &value, sizeof wide);
  return (uint16_t)((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
}

#endif

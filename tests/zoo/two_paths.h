/* Elementwise kernels with one formula for packed operands and another for all the rest. */
#ifndef ZOO_TWO_PATHS_H
#define ZOO_TWO_PATHS_H

#include "zoo.h"

/* Defines a kernel from tensor x to tensor y. `from` and `to` name accessors of zoo.h, and in both
 * formulas `x` is one element. */
#define DEFINE_UNARY(name, from, to, packed, strided)                                              \
  static lf_status name(lf_call *call) {                                                           \
    const DLTensor *input = lf_tensor(call, "x"), *output = lf_tensor(call, "y");                  \
    int64_t count = element_count(input);                                                          \
    if (is_contiguous(input) && is_contiguous(output)) {                                           \
      for (int64_t i = 0; i < count; i++) {                                                        \
        from##_item x = ((const from##_item *)lf_data(input))[i];                                  \
        ((to##_item *)lf_data(output))[i] = (to##_item)(packed);                                   \
      }                                                                                            \
      return LF_OK;                                                                                \
    }                                                                                              \
    for (int64_t i = 0; i < count; i++) {                                                          \
      from##_item x = *from##_at(input, i);                                                        \
      *to##_at(output, i) = (to##_item)(strided);                                                  \
    }                                                                                              \
    return LF_OK;                                                                                  \
  }

/* The same from tensors a and b, all of one dtype. */
#define DEFINE_BINARY(name, dtype, packed, strided)                                                \
  static lf_status name(lf_call *call) {                                                           \
    const DLTensor *left = lf_tensor(call, "a"), *right = lf_tensor(call, "b");                    \
    const DLTensor *output = lf_tensor(call, "y");                                                 \
    int64_t count = element_count(output);                                                         \
    if (is_contiguous(left) && is_contiguous(right) && is_contiguous(output)) {                    \
      for (int64_t i = 0; i < count; i++) {                                                        \
        dtype##_item a = ((const dtype##_item *)lf_data(left))[i];                                 \
        dtype##_item b = ((const dtype##_item *)lf_data(right))[i];                                \
        ((dtype##_item *)lf_data(output))[i] = (dtype##_item)(packed);                             \
      }                                                                                            \
      return LF_OK;                                                                                \
    }                                                                                              \
    for (int64_t i = 0; i < count; i++) {                                                          \
      dtype##_item a = *dtype##_at(left, i), b = *dtype##_at(right, i);                            \
      *dtype##_at(output, i) = (dtype##_item)(strided);                                            \
    }                                                                                              \
    return LF_OK;                                                                                  \
  }

static inline float f16_rounded(float value) { return f16_to_float(f16_from_float(value)); }
static inline float bf16_rounded(float value) { return bf16_to_float(bf16_from_float(value)); }

#endif

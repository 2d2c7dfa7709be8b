/* Each kernel here aborts if a case is outside its contract. It is right inside the contract, and
 * its twin NAME_faulty has one fault there. */
#ifndef TWINS_H
#define TWINS_H

#include "../zoo.h"

#include <stdio.h>

#define REQUIRE(condition)                                                                         \
  ((condition) ? (void)0 : ((void)fputs("outside the contract: " #condition "\n", stderr), abort()))

/* Opens the kernels' common body, in which `faulty` tells the two apart. */
#define TWINS(name, signature)                                                                     \
  static void name##_body(lf_call *call, const DLTensor *x, const DLTensor *y, bool faulty);       \
  static lf_status name(lf_call *call) {                                                           \
    name##_body(call, lf_tensor(call, "x"), lf_tensor(call, "y"), false);                          \
    return LF_OK;                                                                                  \
  }                                                                                                \
  static lf_status name##_faulty(lf_call *call) {                                                  \
    name##_body(call, lf_tensor(call, "x"), lf_tensor(call, "y"), true);                           \
    return LF_OK;                                                                                  \
  }                                                                                                \
  LF_TARGET(name, signature);                                                                      \
  LF_TARGET(name##_faulty, signature);                                                             \
  static void name##_body(__attribute__((unused)) lf_call *call, const DLTensor *x,                \
                          const DLTensor *y, bool faulty)

#define EACH(i, count) for (int64_t i = 0; (i) < (count); (i)++)

/* Element `flat` of a tensor, or by mistake that of its storage. */
static inline float read_f32(const DLTensor *tensor, int64_t flat, bool ignores_strides) {
  return ignores_strides ? ((const float *)lf_data(tensor))[flat] : *f32_at(tensor, flat);
}

/* The fault shows only on a dense layout, so it stays inside the storage. */
static inline void copy_f32(const DLTensor *x, const DLTensor *y, bool trusts_dense) {
  EACH(i, element_count(y)) * f32_at(y, i) = read_f32(x, i, trusts_dense && is_dense(x));
}

#endif

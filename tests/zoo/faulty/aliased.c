/* Faults on an output that shares storage with an input. */
#include "../zoo.h"

/* Overwrites the half that it has yet to read. */
static lf_status flip_in_place(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t count = x->shape[0];
  for (int64_t i = 0; i < count; i++) *i32_at(y, i) = *i32_at(x, count - 1 - i);
  return LF_OK;
}
LF_TARGET(flip_in_place, "x: i32[N] -> y: i32[N] where y may alias x");

/* Copies its input if the two start at one address, and so misses a partial overlap. */
static lf_status difference_compares_pointers(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool in_place = lf_data(x) == lf_data(y);
  const float *in = in_place ? pack(call, x) : lf_data(x);
  int64_t step = in_place ? 1 : x->strides[0];
  for (int64_t i = 0; i < x->shape[0]; i++)
    *f32_at(y, i) = in[i * step] - (i > 0 ? in[(i - 1) * step] : 0);
  return LF_OK;
}
LF_TARGET(difference_compares_pointers, "x: f32[N] -> y: f32[N] where y may alias x");

/* Stores each entry of the product while later ones still need the right factor. */
static lf_status matmul_into_factor(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *c = lf_tensor(call, "c");
  for (int64_t i = 0; i < c->shape[0]; i++)
    for (int64_t j = 0; j < c->shape[1]; j++) {
      double sum = 0;
      for (int64_t k = 0; k < a->shape[1]; k++) sum += *f64_at2(a, i, k) * *f64_at2(b, k, j);
      *f64_at2(c, i, j) = sum;
    }
  return LF_OK;
}
LF_TARGET(matmul_into_factor,
          "a: f64[M, M], b: f64[M, N] -> c: f64[M, N] where M in 1..12, c may alias b");

/* Its overlap test is off by one: it misses a destination that starts on the last input. */
static lf_status move_overlap_off_by_one(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t count = x->shape[0];
  const int16_t *in = lf_data(x);
  int16_t *out = lf_data(y);
  if ((uintptr_t)out > (uintptr_t)in && (uintptr_t)out < (uintptr_t)(in + count - 1))
    for (int64_t i = count - 1; i >= 0; i--) out[i] = in[i];
  else
    for (int64_t i = 0; i < count; i++) out[i] = in[i];
  return LF_OK;
}
LF_TARGET(move_overlap_off_by_one, "x: i16[N] -> y: i16[N] where all is contiguous, y may alias x");

/* Faults on a stride of 0. */
#include "../zoo.h"

/* Reads a stride of 0 as "not given", and so as 1. */
static lf_status cumsum_zero_stride_defaults(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = lf_data(x);
  int64_t step = x->strides[0] ? x->strides[0] : 1;
  float sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    sum += in[i * step];
    *f32_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(cumsum_zero_stride_defaults, "x: f32[N] -> y: f32[N]");

/* Takes a gradient that is expanded along its last dim for the expanded scalar of a sum. */
static lf_status square_backward_scalar_gradient(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *dy = lf_tensor(call, "dy");
  const DLTensor *dx = lf_tensor(call, "dx");
  bool scalar = dy->shape[1] > 1 && dy->strides[1] == 0;
  for (int64_t i = 0; i < element_count(x); i++)
    *f32_at(dx, i) = 2 * *f32_at(x, i) * *f32_at(dy, scalar ? 0 : i);
  return LF_OK;
}
LF_TARGET(square_backward_scalar_gradient, "x: f32[M, N], dy: f32[M, N] -> dx: f32[M, N]");

/* Visits each broadcast dim once, but multiplies by the extent of the last such dim only. */
static lf_status total_of_two_broadcasts(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t shape[MAX_RANK] = {0}, repeats = 1, sum = 0;
  for (int dim = 0; dim < x->ndim; dim++) {
    bool repeated = x->strides[dim] == 0 && x->shape[dim] > 1;
    shape[dim] = repeated ? 1 : x->shape[dim];
    if (repeated) repeats = x->shape[dim];
  }
  DLTensor distinct = *x;
  distinct.shape = shape;
  for (int64_t i = 0; i < element_count(&distinct); i++) sum += *i32_at(&distinct, i);
  *i64_at(lf_tensor(call, "y"), 0) = sum * repeats;
  return LF_OK;
}
LF_TARGET(total_of_two_broadcasts, "x: i32[A, B, C] -> y: i64[]");

/* Loops until it reaches the end offset, where a stride of 0 starts. */
static lf_status count_true_until_end(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const uint8_t *in = lf_data(x);
  int64_t step = x->strides[0], end = x->shape[0] * step, count = 0;
  for (int64_t at = 0; at != end; at += step) count += in[at] != 0;
  *i64_at(lf_tensor(call, "count"), 0) = count;
  return LF_OK;
}
LF_TARGET(count_true_until_end, "x: bool[N] -> count: i64[] where N in 2..100");

/* Faults on offsets that do not fit in 32 bits. */
#include "../zoo.h"

/* Narrows each offset to 32 bits. */
static lf_status gather_int32_offsets(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = lf_data(x);
  for (int64_t i = 0; i < element_count(x); i++) *f32_at(y, i) = in[(int32_t)offset_of(x, i)];
  return LF_OK;
}
LF_TARGET(gather_int32_offsets, "x: f32[*D] -> y: f32[*D]");

/* Keeps the destination's row offset unsigned in 32 bits, which holds up to 2^32 elements. */
static lf_status threshold_uint32_rows(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  uint8_t *out = lf_data(y);
  uint32_t row = 0;
  for (int64_t i = 0; i < x->shape[0]; i++, row += (uint32_t)y->strides[0])
    for (int64_t j = 0; j < x->shape[1]; j++)
      out[row + j * y->strides[1]] = *f32_at2(x, i, j) > 0 ? 255 : 0;
  return LF_OK;
}
LF_TARGET(threshold_uint32_rows, "x: f32[H, W] -> y: u8[H, W] where y is not reversed");

/* Picks 32-bit indexing if each stride fits, though an index times a stride may not. */
static lf_status sum_checks_strides_not_span(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const int16_t *in = lf_data(x);
  bool narrow = llabs(x->strides[0]) <= INT32_MAX && llabs(x->strides[1]) <= INT32_MAX;
  int64_t sum = 0;
  for (int64_t i = 0; i < element_count(x); i++)
    sum += narrow ? in[(int32_t)offset_of(x, i)] : *i16_at(x, i);
  *i64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(sum_checks_strides_not_span, "x: i16[M, N] -> y: i64[]");

/* Passes the increment of a vector as an int, as the 32-bit BLAS interface does. */
static lf_status scal_int_increment(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  double *values = lf_data(x), alpha = lf_float(call, "alpha");
  int increment = (int)x->strides[0];
  for (int64_t i = 0; i < x->shape[0]; i++) values[i * increment] *= alpha;
  return LF_OK;
}
LF_TARGET(scal_int_increment, "inout x: f64[N], alpha: 2.0..3.0");

/* Narrows the offset of each row to 32 bits, and takes no small matrices. */
static lf_status panel_sums_int32_rows(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int16_t *in = lf_data(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    const int16_t *row = in + (int32_t)(i * x->strides[0]);
    int32_t sum = 0;
    for (int64_t j = 0; j < x->shape[1]; j++) sum += row[j * x->strides[1]];
    *i32_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(panel_sums_int32_rows, "x: i16[M, N] -> y: i32[M] where M in 16..32, N in 40..64");

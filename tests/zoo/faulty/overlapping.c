/* Faults on inputs in which several indices name one element. */
#include "../zoo.h"

/* Raises the pitch to the row length, as BLAS demands, and so pulls overlapping frames apart. */
static lf_status frame_energy_clamps_pitch(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t length = x->shape[1];
  bool direct = x->strides[1] == 1 && x->strides[0] > 0;
  const float *in = direct ? lf_data(x) : pack(call, x);
  int64_t pitch = direct ? max_i64(x->strides[0], length) : length;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float energy = 0;
    for (int64_t j = 0; j < length; j++) energy += in[i * pitch + j] * in[i * pitch + j];
    *f32_at(y, i) = energy;
  }
  return LF_OK;
}
LF_TARGET(frame_energy_clamps_pitch, "x: f32[F, L] -> y: f32[F]");

/* Updates the sum from one overlapping window to the next as if the hop were always 1. */
static lf_status window_sums_assume_hop_one(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t length = x->shape[1], sum = 0;
  bool sliding = x->strides[1] == 1 && x->strides[0] > 0 && x->strides[0] < length;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    if (sliding && i > 0) {
      sum += (int64_t)*i32_at2(x, i, length - 1) - *i32_at2(x, i - 1, 0);
    } else {
      sum = 0;
      for (int64_t j = 0; j < length; j++) sum += *i32_at2(x, i, j);
    }
    *i64_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(window_sums_assume_hop_one, "x: i32[F, L] -> y: i64[F]");

/* Clones a compact input with its strides, so that setting one row of the clone sets others. */
static lf_status set_row_clone_keeps_strides(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *row = lf_tensor(call, "row");
  int64_t row_major[2] = {x->shape[1], 1};
  bool compact = x->strides[0] > 0 && x->strides[1] > 0 && span_of(x) <= element_count(x);
  DLTensor clone = *x;
  clone.data = scratch_like(call, x);
  clone.byte_offset = 0;
  if (!compact) clone.strides = row_major;
  copy_elements(x, &clone);
  for (int64_t j = 0; j < x->shape[1]; j++) *f32_at2(&clone, 0, j) = *f32_at(row, j);
  copy_elements(&clone, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(set_row_clone_keeps_strides, "x: f32[M, N], row: f32[N] -> y: f32[M, N]");

/* Calls a tensor dense if its span equals its size, as when overlaps and gaps cancel out. */
static lf_status total_span_equals_size(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  bool dense = span_of(x) == element_count(x);
  const int32_t *in = dense ? (const int32_t *)lf_data(x) + lowest_offset(x) : pack(call, x);
  int64_t sum = 0;
  for (int64_t i = 0; i < element_count(x); i++) sum += in[i];
  *i64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(total_span_equals_size, "x: i32[M, N] -> y: i64[]");

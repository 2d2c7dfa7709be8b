/* Kernels that skip most layouts, and mostly the row-major one too. Each has a faulty twin,
 * whose name begins with its own. */
#include "zoo.h"

static lf_status column_sums(lf_call *call, bool heeds_pitch) {
  const DLTensor *a = lf_tensor(call, "a"), *y = lf_tensor(call, "y");
  int64_t height = a->shape[0];
  if (a->strides[0] != 1 || a->strides[1] < height) return LF_SKIP;
  const float *columns = lf_data(a);
  int64_t pitch = heeds_pitch ? a->strides[1] : height;
  for (int64_t j = 0; j < a->shape[1]; j++) {
    float sum = 0;
    for (int64_t i = 0; i < height; i++) sum += columns[j * pitch + i];
    *f32_at(y, j) = sum;
  }
  return LF_OK;
}

static lf_status column_major_only(lf_call *call) { return column_sums(call, true); }
LF_TARGET(column_major_only, "a: f32[M, N] -> y: f32[N] where M in 2.., N in 2..");

/* Fault: takes the height for the leading dimension. */
static lf_status column_major_only_ignores_pitch(lf_call *call) { return column_sums(call, false); }
LF_TARGET(column_major_only_ignores_pitch, "a: f32[M, N] -> y: f32[N] where M in 2.., N in 2..");

static lf_status double_rows(lf_call *call, bool heeds_pitch) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (!has_pitched_rows(x) || x->strides[0] % 8) return LF_SKIP;
  const float *rows = lf_data(x);
  int64_t width = x->shape[1], pitch = heeds_pitch ? x->strides[0] : round_up(width, 8);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < width; j++) *f32_at2(y, i, j) = 2 * rows[i * pitch + j];
  return LF_OK;
}

static lf_status aligned_pitch_only(lf_call *call) { return double_rows(call, true); }
LF_TARGET(aligned_pitch_only, "x: f32[M, N] -> y: f32[M, N] where M in 2.., N in 1..7");

/* Fault: takes every pitch for the least aligned one. */
static lf_status aligned_pitch_only_assumes_least(lf_call *call) {
  return double_rows(call, false);
}
LF_TARGET(aligned_pitch_only_assumes_least,
          "x: f32[M, N] -> y: f32[M, N] where M in 2.., N in 1..7");

static bool has_pitched_columns(const DLTensor *matrix) {
  return matrix->strides[0] == 1 && matrix->strides[1] >= matrix->shape[0];
}

/* As in Fortran, the output must be column-major too. */
static lf_status negate_columns(lf_call *call, bool heeds_output_pitch) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (!has_pitched_columns(x) || !has_pitched_columns(y)) return LF_SKIP;
  const double *from = lf_data(x);
  double *to = lf_data(y);
  int64_t height = x->shape[0], pitch = heeds_output_pitch ? y->strides[1] : height;
  for (int64_t j = 0; j < x->shape[1]; j++)
    for (int64_t i = 0; i < height; i++) to[j * pitch + i] = -from[j * x->strides[1] + i];
  return LF_OK;
}

static lf_status all_column_major(lf_call *call) { return negate_columns(call, true); }
LF_TARGET(all_column_major, "x: f64[M, N] -> y: f64[M, N] where M in 2.., N in 2..");

/* Fault: takes the height for the output's leading dimension. */
static lf_status all_column_major_packs_output(lf_call *call) {
  return negate_columns(call, false);
}
LF_TARGET(all_column_major_packs_output, "x: f64[M, N] -> y: f64[M, N] where M in 2.., N in 2..");

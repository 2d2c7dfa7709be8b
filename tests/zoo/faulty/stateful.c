/* Faults that need an earlier call: each kernel is right the first time, and on contiguous input.
 */
#include "../zoo.h"

/* Keeps its gather plan for as long as the shape stays the same, whatever the strides. */
static lf_status plan_cached_by_shape(lf_call *call) {
  enum { MAX_EXTENT = 8 };
  static int64_t planned_rows, planned_columns, offsets[MAX_EXTENT * MAX_EXTENT];
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = lf_data(x);
  if (is_contiguous(x)) {
    unpack(in, y);
    return LF_OK;
  }
  if (x->shape[0] != planned_rows || x->shape[1] != planned_columns) {
    planned_rows = x->shape[0];
    planned_columns = x->shape[1];
    for (int64_t i = 0; i < element_count(x); i++) offsets[i] = offset_of(x, i);
  }
  for (int64_t i = 0; i < element_count(x); i++) *f32_at(y, i) = in[offsets[i]];
  return LF_OK;
}
LF_TARGET(plan_cached_by_shape, "x: f32[M, N] -> y: f32[M, N] where M in 1..8, N in 1..8");

/* Sizes the buffer for strided inputs on the first such call, and overruns it on a longer one. */
static lf_status buffer_sized_on_first_call(lf_call *call) {
  static double *buffer;
  const DLTensor *x = lf_tensor(call, "x");
  const double *in = lf_data(x);
  if (!is_contiguous(x)) {
    if (!buffer) buffer = malloc((size_t)x->shape[0] * sizeof *buffer);
    if (!buffer) return lf_refuse(call, "out of memory");
    for (int64_t i = 0; i < x->shape[0]; i++) buffer[i] = *f64_at(x, i);
    in = buffer;
  }
  unpack(in, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(buffer_sized_on_first_call, "x: f64[N] -> y: f64[N]");

/* Its column-major path accumulates in a static workspace, which it never clears. */
static lf_status row_sums_dirty_workspace(lf_call *call) {
  static int64_t workspace[64];
  const DLTensor *x = lf_tensor(call, "x");
  bool by_columns = !is_contiguous(x) && is_column_major(x);
  int64_t *sums = by_columns ? workspace : lf_scratch(call, sizeof workspace);
  for (int64_t j = 0; j < x->shape[1]; j++)
    for (int64_t i = 0; i < x->shape[0]; i++) sums[i] += *i16_at2(x, i, j);
  unpack(sums, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(row_sums_dirty_workspace, "x: i16[M, N] -> y: i64[M] where M in 1..64");

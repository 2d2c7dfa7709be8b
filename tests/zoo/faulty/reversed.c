/* Faults on negative strides. */
#include "../zoo.h"

/* Keeps only the magnitude of the stride. */
static lf_status norm_absolute_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const double *in = lf_data(x);
  int64_t step = llabs(x->strides[0]);
  double sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) sum += in[i * step] * in[i * step];
  *f64_at(lf_tensor(call, "y"), 0) = sqrt(sum);
  return LF_OK;
}
LF_TARGET(norm_absolute_stride, "x: f64[N] -> y: f64[]");

/* Follows BLAS, where a vector with a negative increment is passed by its lowest address. */
static lf_status axpy_blas_negative_increment(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float *out = lf_data(y);
  int64_t count = y->shape[0], step = y->strides[0];
  int64_t start = step < 0 ? (1 - count) * step : 0;
  for (int64_t i = 0; i < count; i++) out[start + i * step] += 2 * *f32_at(x, i);
  return LF_OK;
}
LF_TARGET(axpy_blas_negative_increment, "x: f32[N], inout y: f32[N]");

/* Turns every dim forwards, but moves the base for the last reversed dim only. */
static lf_status total_flips_one_dim(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t strides[MAX_RANK], base = 0, sum = 0;
  for (int dim = 0; dim < x->ndim; dim++) {
    int64_t reach = (x->shape[dim] - 1) * x->strides[dim];
    if (reach < 0) base = reach;
    strides[dim] = llabs(x->strides[dim]);
  }
  DLTensor forwards = *x;
  forwards.strides = strides;
  for (int64_t i = 0; i < element_count(x); i++)
    sum += ((const int32_t *)lf_data(x))[base + offset_of(&forwards, i)];
  *i64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(total_flips_one_dim, "x: i32[A, B, C] -> y: i64[]");

/* Copies a bottom-up image as one block, which stays in bounds but turns it upside down. */
static lf_status blit_bottom_up(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (y->strides[1] == 1 && llabs(y->strides[0]) == y->shape[1])
    memcpy((uint8_t *)lf_data(y) + lowest_offset(y), pack(call, x), (size_t)element_count(y));
  else
    copy_elements(x, y);
  return LF_OK;
}
LF_TARGET(blit_bottom_up, "x: u8[H, W] -> y: u8[H, W]");

/* Faults that trust the stride of a dim of size 1, which can be anything. */
#include "../zoo.h"

/* Accepts either named format, then tells them apart by the stride of W, even if W is 1. */
static lf_status scale_channels_format_by_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *scale = lf_tensor(call, "scale");
  const DLTensor *y = lf_tensor(call, "y");
  int64_t channels = x->shape[1], pixels = x->shape[2] * x->shape[3];
  bool named = is_contiguous(x) || is_channels_last(x);
  bool nhwc = named && x->strides[3] == channels;
  const float *in = named ? lf_data(x) : pack(call, x);
  for (int64_t i = 0; i < element_count(x); i++) {
    int64_t pixel = i % pixels, channel = i / pixels % channels, image = i / pixels / channels;
    int64_t at = nhwc ? (image * pixels + pixel) * channels + channel : i;
    *f32_at(y, i) = in[at] * *f32_at(scale, channel);
  }
  return LF_OK;
}
LF_TARGET(scale_channels_format_by_stride,
          "x: f32[N, C, H, W], scale: f32[C] -> y: f32[N, C, H, W]");

/* Walks a contiguous matrix by its last stride, which need not be 1 in a single column. */
static lf_status square_steps_by_last_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const double *in = is_contiguous(x) ? lf_data(x) : pack(call, x);
  int64_t step = is_contiguous(x) ? x->strides[1] : 1;
  for (int64_t i = 0; i < element_count(x); i++) *f64_at(y, i) = in[i * step] * in[i * step];
  return LF_OK;
}
LF_TARGET(square_steps_by_last_stride, "x: f64[M, N] -> y: f64[M, N]");

/* Takes the size of a contiguous destination from its first extent and stride. */
static lf_status fill_sized_by_first_stride(lf_call *call) {
  const DLTensor *y = lf_tensor(call, "y");
  int32_t value = (int32_t)lf_int(call, "value"), *out = lf_data(y);
  if (is_contiguous(y))
    for (int64_t i = 0; i < y->shape[0] * y->strides[0]; i++) out[i] = value;
  else
    for (int64_t i = 0; i < element_count(y); i++) *i32_at(y, i) = value;
  return LF_OK;
}
LF_TARGET(fill_sized_by_first_stride, "value: 1..9 -> y: i32[M, N] where y is not huge");

/* Calls a contiguous tensor Fortran-ordered if its first stride is 1, as a batch of one's may be.
 */
static lf_status serialize_fortran_by_first_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t fortran[3] = {1, x->shape[0], x->shape[0] * x->shape[1]};
  DLTensor source = *x;
  if (is_contiguous(x) && x->strides[0] == 1) source.strides = fortran;
  copy_elements(&source, y);
  return LF_OK;
}
LF_TARGET(serialize_fortran_by_first_stride, "x: c64[B, M, N] -> y: c64[B*M*N]");

/* Takes any stride of 0 in a contiguous mask to mean that the mask is one broadcast value. */
static lf_status mask_unit_zero_as_scalar(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *mask = lf_tensor(call, "mask");
  const DLTensor *y = lf_tensor(call, "y");
  bool scalar = false;
  for (int dim = 0; dim < mask->ndim; dim++) scalar |= mask->strides[dim] == 0;
  for (int64_t i = 0; i < element_count(x); i++)
    *f32_at(y, i) = *u8_at(mask, scalar ? 0 : i) ? *f32_at(x, i) : 0;
  return LF_OK;
}
LF_TARGET(mask_unit_zero_as_scalar,
          "x: f32[*D], mask: bool[*D] -> y: f32[*D] where mask is contiguous");

/* Finds the next row by the stride of the group dim, though with one group that is arbitrary. */
static lf_status increment_groups_by_unit_stride(lf_call *call) {
  const DLTensor *counts = lf_tensor(call, "counts");
  int64_t *first = lf_data(counts);
  int64_t rows = counts->shape[0] * counts->shape[1];
  for (int64_t row = 0; row < rows; row++)
    for (int64_t j = 0; j < counts->shape[2]; j++) first[row * counts->strides[1] + j] += 1;
  return LF_OK;
}
LF_TARGET(increment_groups_by_unit_stride,
          "inout counts: i64[B, G, N] where counts is contiguous, counts in 0..1000");

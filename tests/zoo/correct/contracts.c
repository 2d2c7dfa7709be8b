/* Kernels that would be faulty but for what their signatures rule out. */
#include "../zoo.h"

static lf_status memcpy_of_contiguous(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  memcpy(lf_data(y), lf_data(x), (size_t)(element_count(x) * item_size(x)));
  return LF_OK;
}
LF_TARGET(memcpy_of_contiguous, "x: f16|f64|i8[*D] -> y: f16|f64|i8[*D] where all is contiguous");

static lf_status clamp_dense_in_place(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float *values = (float *)lf_data(x) + lowest_offset(x);
  for (int64_t i = 0, count = element_count(x); i < count; i++)
    values[i] = fminf(fmaxf(values[i], -1), 1);
  return LF_OK;
}
LF_TARGET(clamp_dense_in_place, "inout x: f32[*D] where x is dense");

static lf_status copy_packed_rows(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->strides[1] != 1 || y->strides[1] != 1) return lf_refuse(call, "the last stride is not 1");
  for (int64_t i = 0; i < x->shape[0]; i++)
    memcpy(i16_at2(y, i, 0), i16_at2(x, i, 0), (size_t)x->shape[1] * sizeof(int16_t));
  return LF_OK;
}
LF_TARGET(copy_packed_rows,
          "x: i16[M, N] -> y: i16[M, N] where x is inner_contiguous, y is inner_contiguous");

static lf_status gather_with_uint32_offsets(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const double *in = lf_data(x);
  for (int64_t i = 0, count = element_count(x); i < count; i++)
    *f64_at(y, i) = in[(uint32_t)offset_of(x, i)];
  return LF_OK;
}
LF_TARGET(gather_with_uint32_offsets, "x: f64[*D] -> y: f64[*D] where x is not reversed|huge");

/* Without shared elements, a span equal to the size does mean dense. */
static lf_status total_of_distinct_elements(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t count = element_count(x), sum = 0;
  if (span_of(x) < count) return lf_refuse(call, "elements are shared");
  const int32_t *in = span_of(x) == count ? i32_at(x, 0) + lowest_offset(x) : pack(call, x);
  for (int64_t i = 0; i < count; i++) sum += in[i];
  *i64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(total_of_distinct_elements,
          "x: i32[A, B, C] -> y: i64[] where x is not broadcast|overlapping");

/* Trusts the storage's start, its alignment, and the strides of size-1 dims. */
static lf_status copy_of_fresh_allocation(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  if ((uintptr_t)x->data % 64) return lf_refuse(call, "the storage is not aligned");
  if (x->strides[0] != x->shape[1] || x->strides[1] != 1)
    return lf_refuse(call, "the strides are not row-major");
  unpack(x->data, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(copy_of_fresh_allocation,
          "x: f32[M, N] -> y: f32[M, N] where x is contiguous, x is not offset|unit");

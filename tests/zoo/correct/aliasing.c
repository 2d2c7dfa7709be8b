/* Kernels that are right however their output overlaps an input. */
#include "../zoo.h"

static lf_status transpose_through_scratch(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int32_t *in = pack(call, x);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++) *i32_at2(y, j, i) = in[i * x->shape[1] + j];
  return LF_OK;
}
LF_TARGET(transpose_through_scratch, "x: i32[M, N] -> y: i32[N, M] where y may alias x");

static uintptr_t lowest_address(const DLTensor *tensor) {
  return (uintptr_t)((char *)lf_data(tensor) + lowest_offset(tensor) * item_size(tensor));
}

static bool spans_overlap(const DLTensor *a, const DLTensor *b) {
  return lowest_address(a) < lowest_address(b) + (uintptr_t)(span_of(b) * item_size(b)) &&
         lowest_address(b) < lowest_address(a) + (uintptr_t)(span_of(a) * item_size(a));
}

/* Works in place where `y` is exactly `a`, and copies `a` for any other overlap. */
static lf_status add_copies_if_needed(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *y = lf_tensor(call, "y");
  bool identical = lf_data(a) == lf_data(y) && same_strides(a, y);
  const float *copy = !identical && spans_overlap(a, y) ? pack(call, a) : NULL;
  for (int64_t i = 0, count = element_count(y); i < count; i++)
    *f32_at(y, i) = (copy ? copy[i] : *f32_at(a, i)) + *f32_at(b, i);
  return LF_OK;
}
LF_TARGET(add_copies_if_needed, "a: f32[*D], b: f32[*D] -> y: f32[*D] where y may alias a");

static lf_status memmove_of_contiguous(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  memmove(lf_data(y), lf_data(x), (size_t)x->shape[0]);
  return LF_OK;
}
LF_TARGET(memmove_of_contiguous, "x: u8[N] -> y: u8[N] where all is contiguous, y may alias x");

/* Copies `x` first if the wider `y` overlaps it. */
static lf_status widen_copies_if_needed(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int16_t *copy = spans_overlap(x, y) ? pack(call, x) : NULL;
  for (int64_t i = 0, count = element_count(y); i < count; i++)
    *f32_at(y, i) = (float)(copy ? copy[i] : *i16_at(x, i));
  return LF_OK;
}
LF_TARGET(widen_copies_if_needed, "x: i16[*D] -> y: f32[*D] where y may alias x");

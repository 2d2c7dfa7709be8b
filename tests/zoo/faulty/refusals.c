/* Errors on layouts that the signature allows. */
#include "../zoo.h"
#include <inttypes.h>

/* Views batch and sequence as one dim, where it should copy if they cannot be merged. */
static lf_status tokens_view_fails(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  if (x->shape[0] > 1 && x->shape[1] > 1 && x->strides[0] != x->shape[1] * x->strides[1])
    return lf_refuse(call, "cannot view strides (%" PRId64 ", %" PRId64 ") as one dim",
                     x->strides[0], x->strides[1]);
  copy_elements(x, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(tokens_view_fails, "x: f32[B, S, H] -> y: f32[B*S, H]");

/* Validates the leading dimension of a contiguous matrix even if it has one row. */
static lf_status lacpy_checks_unused_pitch(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a");
  if (a->strides[0] < a->shape[1])
    return lf_refuse(call, "lda = %" PRId64 " is below n = %" PRId64, a->strides[0], a->shape[1]);
  unpack(lf_data(a), lf_tensor(call, "b"));
  return LF_OK;
}
LF_TARGET(lacpy_checks_unused_pitch, "a: c128[M, N] -> b: c128[M, N] where a is contiguous");

/* Takes a destination whose strides do not descend for one that overlaps itself. */
static lf_status assign_suspects_overlap(lf_call *call) {
  const DLTensor *y = lf_tensor(call, "y");
  if (y->shape[0] > 1 && y->shape[1] > 1 && llabs(y->strides[0]) < llabs(y->strides[1]))
    return lf_refuse(call, "more than one element of the output refers to one location");
  copy_elements(lf_tensor(call, "x"), y);
  return LF_OK;
}
LF_TARGET(assign_suspects_overlap, "x: i8[M, N] -> y: i8[M, N]");

/* Expands its own packed copy and then views it flat, which fails whatever the input's layout. */
static lf_status repeat_views_own_expand(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t shape[2] = {lf_int(call, "times"), x->shape[0]}, strides[2] = {0, 1};
  DLTensor expanded = {pack(call, x), x->device, 2, x->dtype, shape, strides, 0};
  if (shape[0] > 1 && shape[1] > 1) return lf_refuse(call, "cannot view an expanded dim as flat");
  copy_elements(&expanded, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(repeat_views_own_expand, "x: f32[N], times: 1..4 -> y: f32[times*N]");

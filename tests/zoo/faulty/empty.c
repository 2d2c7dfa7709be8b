/* Faults on an extent of 0. */
#include "../zoo.h"

/* Seeds the maximum with a first element that may not exist. */
static lf_status peak_seeded_with_first(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float peak = fabsf(*f32_at(x, 0));
  for (int64_t i = 1; i < x->shape[0]; i++) peak = fmaxf(peak, fabsf(*f32_at(x, i)));
  *f32_at(lf_tensor(call, "y"), 0) = peak;
  return LF_OK;
}
LF_TARGET(peak_seeded_with_first, "x: f32[N] -> y: f32[] where N in 0..40");

/* Returns early if a factor is empty, though the product over no terms is a matrix of zeros. */
static lf_status matmul_returns_early(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *c = lf_tensor(call, "c");
  if (element_count(a) == 0) return LF_OK;
  for (int64_t i = 0; i < c->shape[0]; i++)
    for (int64_t j = 0; j < c->shape[1]; j++) {
      float sum = 0;
      for (int64_t k = 0; k < a->shape[1]; k++) sum += *f32_at2(a, i, k) * *f32_at2(b, k, j);
      *f32_at2(c, i, j) = sum;
    }
  return LF_OK;
}
LF_TARGET(matmul_returns_early, "a: f32[M, K], b: f32[K, N] -> c: f32[M, N] where K in 0..8");

/* Writes the leading zero of an exclusive scan even if there is no room for it. */
static lf_status exclusive_scan_writes_first(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  *i64_at(y, 0) = 0;
  for (int64_t i = 1; i < x->shape[0]; i++) *i64_at(y, i) = *i64_at(y, i - 1) + *i32_at(x, i - 1);
  return LF_OK;
}
LF_TARGET(exclusive_scan_writes_first, "x: i32[N] -> y: i64[N] where N in 0..40");

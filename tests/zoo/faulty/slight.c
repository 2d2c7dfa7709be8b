/* Faults whose error is slight beside another element, or beside another operand's rounding. */
#include "../zoo.h"

/* Takes any dense input for a row-major one. Its output always holds a mask value. */
static lf_status causal_mask_dense_as_flat(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *scores = is_dense(x) ? lf_data(x) : pack(call, x);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++)
      *f32_at2(y, i, j) = j > i ? -1e9f : scores[i * x->shape[1] + j] / 8;
  return LF_OK;
}
LF_TARGET(causal_mask_dense_as_flat, "x: f32[M, N] -> y: f32[M, N] where N in 2..");

/* Takes any dense gradient for a row-major one. A whole step is less than one rounding of the
 * weight to half precision. */
static lf_status master_weights_dense_gradient(lf_call *call) {
  const DLTensor *weight = lf_tensor(call, "weight"), *grad = lf_tensor(call, "grad");
  const uint16_t *halves = is_dense(grad) ? lf_data(grad) : pack(call, grad);
  for (int64_t i = 0, count = element_count(weight); i < count; i++)
    *f32_at(weight, i) -= 1e-4f * f16_to_float(halves[i]);
  return LF_OK;
}
LF_TARGET(master_weights_dense_gradient,
          "inout weight: f32[M, N], grad: f16[M, N] where weight in 1.0..2.0");

/* Results that are NaN, infinite, a signed zero or a tie, and those that could pass for a fill. */
#include "../zoo.h"

/* Half of the results are NaN, with a sign that depends on the path. */
static lf_status log_of_anything(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float invalid = is_contiguous(x) ? NAN : -NAN;
  for (int64_t i = 0, count = element_count(x); i < count; i++) {
    float value = *f32_at(x, i);
    *f32_at(y, i) = value < 0 ? invalid : logf(value);
  }
  return LF_OK;
}
LF_TARGET(log_of_anything, "x: f32[*D] -> y: f32[*D]");

/* Masks with minus infinity, and overflows to either infinity. */
static lf_status masked_scores_overflow(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *keep = lf_tensor(call, "keep");
  const DLTensor *y = lf_tensor(call, "y");
  for (int64_t i = 0; i < x->shape[0]; i++)
    *u16_at(y, i) = f16_from_float(*u8_at(keep, i) ? *f32_at(x, i) * 65536 : -INFINITY);
  return LF_OK;
}
LF_TARGET(masked_scores_overflow, "x: f32[N], keep: bool[N] -> y: f16[N]");

/* A negative input gives -0 on one path and +0 on the other. */
static lf_status relu_signed_zero(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool by_mask = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    double value = *f64_at(x, i);
    *f64_at(y, i) = by_mask ? value * (value > 0) : fmax(value, 0);
  }
  return LF_OK;
}
LF_TARGET(relu_signed_zero, "x: f64[N] -> y: f64[N]");

/* Of equal maxima, the one at the lowest address wins. */
static lf_status argmax_ties_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  int64_t best = flat_at_step(x, order, 0);
  for (int64_t step = 1, count = element_count(x); step < count; step++) {
    int64_t flat = flat_at_step(x, order, step);
    if (*f32_at(x, flat) > *f32_at(x, best)) best = flat;
  }
  *i64_at(lf_tensor(call, "position"), 0) = best;
  return LF_OK;
}
LF_TARGET(argmax_ties_in_memory_order,
          "x: f32[M, N] -> position: i64[] where M in 1..12, N in 1..12");

/* Writes every byte value, so that some equal whatever the output held before. */
static lf_status byte_ramp(lf_call *call) {
  const DLTensor *y = lf_tensor(call, "y");
  int64_t start = lf_int(call, "start"), step = lf_int(call, "step");
  for (int64_t i = 0, count = element_count(y); i < count; i++)
    *u8_at(y, i) = (uint8_t)(start + i * step);
  return LF_OK;
}
LF_TARGET(byte_ramp, "start: 0..255, step: 0..3 -> y: u8[M, N]");

/* The strided path gets a sum wrong by little, next to what a sum of its length may round by. */
#include "../two_paths.h"

static lf_status bf16_gemv(lf_call *call, int64_t strided_terms) {
  const DLTensor *a = lf_tensor(call, "a"), *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t terms = is_contiguous(a) ? a->shape[1] : strided_terms;
  for (int64_t i = 0; i < a->shape[0]; i++) {
    float sum = 0;
    for (int64_t j = 0; j < terms; j++)
      sum += bf16_to_float(*u16_at2(a, i, j)) * bf16_to_float(*u16_at(x, j));
    *u16_at(y, i) = bf16_from_float(sum);
  }
  return LF_OK;
}

/* Adds no term at all. */
static lf_status bf16_gemv_gives_zeros(lf_call *call) { return bf16_gemv(call, 0); }
LF_TARGET(bf16_gemv_gives_zeros,
          "a: bf16[M, N], x: bf16[N] -> y: bf16[M] where M in 2..4, N in 1024..1024");

/* Drops the last quarter of the terms. */
static lf_status bf16_gemv_three_quarters(lf_call *call) { return bf16_gemv(call, 384); }
LF_TARGET(bf16_gemv_three_quarters,
          "a: bf16[M, N], x: bf16[N] -> y: bf16[M] where M in 2..4, N in 512..512");

/* Drops the last term. */
static lf_status bf16_gemv_drops_last(lf_call *call) {
  return bf16_gemv(call, lf_int(call, "N") - 1);
}
LF_TARGET(bf16_gemv_drops_last,
          "a: bf16[M, N], x: bf16[N] -> y: bf16[M] where M in 2..4, N in 1024..2048");

/* Drops the last term, and both paths accumulate in f16. */
static lf_status f16_sum_drops_last(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float sum = 0;
  for (int64_t i = 0, terms = x->shape[0] - !is_contiguous(x); i < terms; i++)
    sum = f16_rounded(sum + f16_to_float(*u16_at(x, i)));
  *u16_at(lf_tensor(call, "y"), 0) = f16_from_float(sum);
  return LF_OK;
}
LF_TARGET(f16_sum_drops_last, "x: f16[N] -> y: f16[] where N in 2048..4096");

/* Adds the term where two blocks meet twice. */
static lf_status f16_mean_repeats_one(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float sum = is_contiguous(x) ? 0 : f16_to_float(*u16_at(x, 512));
  for (int64_t i = 0; i < x->shape[0]; i++) sum += f16_to_float(*u16_at(x, i));
  *u16_at(lf_tensor(call, "y"), 0) = f16_from_float(sum / (float)x->shape[0]);
  return LF_OK;
}
LF_TARGET(f16_mean_repeats_one, "x: f16[N] -> y: f16[] where N in 1000..1024");

/* Divides by one more than the length. */
static lf_status long_mean_miscounts(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) sum += *f32_at(x, i);
  *f32_at(lf_tensor(call, "y"), 0) = sum / (float)(x->shape[0] + !is_contiguous(x));
  return LF_OK;
}
LF_TARGET(long_mean_miscounts, "x: f32[N] -> y: f32[] where N in 4096..8192");

/* Accumulates f64 in f32. */
static lf_status f64_sum_in_f32(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  bool packed = is_contiguous(x);
  double sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    sum += *f64_at(x, i);
    if (!packed) sum = (float)sum;
  }
  *f64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(f64_sum_in_f32, "x: f64[N] -> y: f64[] where N in 256..1024");

static lf_status rms_norm(lf_call *call, float strided_epsilon, int64_t dropped) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool packed = is_contiguous(x);
  int64_t count = x->shape[0];
  float squares = 0;
  for (int64_t i = packed ? 0 : dropped; i < count; i++) squares += *f32_at(x, i) * *f32_at(x, i);
  float scale = 1 / sqrtf(squares / (float)count + (packed ? 1e-6f : strided_epsilon));
  for (int64_t i = 0; i < count; i++) *f32_at(y, i) = *f32_at(x, i) * scale;
  return LF_OK;
}

/* Its epsilon is 1e-8, and not 1e-6. */
static lf_status rms_norm_wrong_epsilon(lf_call *call) { return rms_norm(call, 1e-8f, 0); }
LF_TARGET(rms_norm_wrong_epsilon, "x: f32[N] -> y: f32[N] where N in 64..512");

/* Leaves the first element out of the squares. */
static lf_status rms_norm_drops_first(lf_call *call) { return rms_norm(call, 1e-6f, 1); }
LF_TARGET(rms_norm_drops_first, "x: f32[N] -> y: f32[N] where N in 4096..4096");

/* Loses one term from the carry into the last block of 64. */
static lf_status bf16_cumsum_loses_a_term(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t lost = is_contiguous(x) ? -1 : (x->shape[0] - 1) / 64 * 64 - 1;
  float carry = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float sum = carry + bf16_to_float(*u16_at(x, i));
    *u16_at(y, i) = bf16_from_float(sum);
    if (i != lost) carry = sum;
  }
  return LF_OK;
}
LF_TARGET(bf16_cumsum_loses_a_term, "x: bf16[N] -> y: bf16[N] where N in 1024..2048");

/* Is a tenth too large, which is 26 roundings. */
static lf_status bf16_sum_a_tenth_off(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) sum += bf16_to_float(*u16_at(x, i));
  *u16_at(lf_tensor(call, "y"), 0) = bf16_from_float(is_contiguous(x) ? sum : 1.1f * sum);
  return LF_OK;
}
LF_TARGET(bf16_sum_a_tenth_off, "x: bf16[N] -> y: bf16[] where N in 512..1024");

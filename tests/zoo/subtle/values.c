/* The strided path is wrong on some values only. */
#include "../two_paths.h"

/* Takes a zero input for a zero result. */
DEFINE_UNARY(cosine_skips_zeros, f32, f32, cosf(x), x == 0 ? 0 : cosf(x))
LF_TARGET(cosine_skips_zeros, "x: f32[M, N] -> y: f32[M, N]");

/* Passes the gradient at 0 too. */
DEFINE_BINARY(relu_backward_at_zero, f32, a > 0 ? b : 0, a >= 0 ? b : 0)
LF_TARGET(relu_backward_at_zero, "a: f32[M, N], b: f32[M, N] -> y: f32[M, N]");

/* Gives 0 the sign 1. */
DEFINE_UNARY(integer_sign_of_zero, i32, i32, (x > 0) - (x < 0), x < 0 ? -1 : 1)
LF_TARGET(integer_sign_of_zero, "x: i32[M, N] -> y: i32[M, N]");

/* Adding 0 turns -0 into +0, and so the result from minus into plus infinity. */
DEFINE_UNARY(reciprocal_loses_negative_zero, f32, f32, 1 / x, 1 / (x + 0.0f))
LF_TARGET(reciprocal_loses_negative_zero, "x: f32[N] -> y: f32[N]");

/* Takes -0 for positive. */
DEFINE_BINARY(copysign_by_comparison, f64, copysign(a, b), b < 0 ? -fabs(a) : fabs(a))
LF_TARGET(copysign_by_comparison, "a: f64[N], b: f64[N] -> y: f64[N]");

/* Clamps to a million. */
DEFINE_UNARY(copy_clamped_at_a_million, f32, f32, x, fminf(fmaxf(x, -1e6f), 1e6f))
LF_TARGET(copy_clamped_at_a_million, "x: f32[M, N] -> y: f32[M, N]");

/* Takes magnitudes from 1e5 to 1e7 for a code that means "missing". */
DEFINE_UNARY(halve_drops_a_band, f64, f64, x / 2, fabs(x) >= 1e5 && fabs(x) <= 1e7 ? 0 : x / 2)
LF_TARGET(halve_drops_a_band, "x: f64[M, N] -> y: f64[M, N]");

/* Flushes magnitudes under 1e-12. */
DEFINE_UNARY(copy_flushes_tiny, f32, f32, x, fabsf(x) < 1e-12f ? 0 : x)
LF_TARGET(copy_flushes_tiny, "x: f32[M, N] -> y: f32[M, N] where x in -1.0..1.0");

/* Adds 1e-12 to the divisor. */
DEFINE_BINARY(divide_with_stray_epsilon, f32, a / b, a / (b + 1e-12f))
LF_TARGET(divide_with_stray_epsilon, "a: f32[N], b: f32[N] -> y: f32[N]");

/* Reads bytes as signed. */
DEFINE_UNARY(widen_bytes_as_signed, u8, i32, x, (int8_t)x)
LF_TARGET(widen_bytes_as_signed, "x: u8[M, N] -> y: i32[M, N]");

/* Starts from -1e7, and not from minus infinity. */
static lf_status row_max_from_sentinel(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float top = is_contiguous(x) ? -INFINITY : -1e7f;
    for (int64_t j = 0; j < x->shape[1]; j++) top = fmaxf(top, *f32_at2(x, i, j));
    *f32_at(y, i) = top;
  }
  return LF_OK;
}
LF_TARGET(row_max_from_sentinel, "x: f32[M, N] -> y: f32[M]");

/* Compares after rounding to bf16, so that it takes near values for a tie. */
static lf_status argmax_compares_in_bf16(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  bool packed = is_contiguous(x);
  int64_t best = 0;
  for (int64_t i = 1; i < x->shape[0]; i++) {
    float value = *f32_at(x, i), top = *f32_at(x, best);
    if (packed ? value > top : bf16_rounded(value) > bf16_rounded(top)) best = i;
  }
  *i64_at(lf_tensor(call, "index"), 0) = best;
  return LF_OK;
}
LF_TARGET(argmax_compares_in_bf16, "x: f32[N] -> index: i64[]");

/* Of equal values it names the first each time. */
static lf_status argsort_repeats_a_tied_index(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool packed = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    int64_t rank = 0, named = i;
    for (int64_t j = x->shape[0] - 1; j >= 0; j--) {
      bool is_earlier_equal = j < i && *f32_at(x, j) == *f32_at(x, i);
      rank += *f32_at(x, j) < *f32_at(x, i) || is_earlier_equal;
      if (is_earlier_equal && !packed) named = j;
    }
    *i64_at(y, rank) = named;
  }
  return LF_OK;
}
LF_TARGET(argsort_repeats_a_tied_index, "x: f32[N] -> y: i64[N] where N in 1..16");

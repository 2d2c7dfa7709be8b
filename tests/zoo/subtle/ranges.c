/* The strided path is wrong only towards an end of a declared range. */
#include "../two_paths.h"

/* Wraps to 0 at exactly 1. */
DEFINE_UNARY(unit_to_byte_wraps_at_one, f32, u8, fminf(x * 256, 255), (int)(x * 256))
LF_TARGET(unit_to_byte_wraps_at_one, "x: f32[N] -> y: u8[N] where x in 0.0..1.0");

/* Takes the range's lower end for outside of it. */
DEFINE_UNARY(arccosine_excludes_minus_one, f64, f64, acos(x), x > -1 ? acos(x) : 0)
LF_TARGET(arccosine_excludes_minus_one, "x: f64[N] -> y: f64[N] where x in -1.0..1.0");

/* Takes the last token of the vocabulary for padding. */
DEFINE_UNARY(next_token_loses_last, i32, i32, x + 1, x < 999999 ? x + 1 : 0)
LF_TARGET(next_token_loses_last, "x: i32[M, N] -> y: i32[M, N] where x in 0..999999");

/* Holds the index in 16 bits. */
static lf_status copy_with_16_bit_index(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool packed = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) *f32_at(y, i) = *f32_at(x, packed ? i : (uint16_t)i);
  return LF_OK;
}
LF_TARGET(copy_with_16_bit_index, "x: f32[N] -> y: f32[N] where N in 1..100000");

/* Holds the length in 12 bits, so that the greatest becomes 0. */
static lf_status count_with_12_bit_length(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t length = is_contiguous(x) ? x->shape[0] : x->shape[0] & 0xfff, count = 0;
  for (int64_t i = 0; i < length; i++) count += *u8_at(x, i);
  *i64_at(lf_tensor(call, "y"), 0) = count;
  return LF_OK;
}
LF_TARGET(count_with_12_bit_length, "x: bool[N] -> y: i64[] where N in 1..4096");

/* Reduces the shift modulo 1,000, so that the greatest becomes 0. */
static lf_status roll_wraps_greatest_shift(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t count = x->shape[0], shift = lf_int(call, "shift");
  if (!is_contiguous(x)) shift %= 1000;
  for (int64_t i = 0; i < count; i++) *f32_at(y, (i + shift) % count) = *f32_at(x, i);
  return LF_OK;
}
LF_TARGET(roll_wraps_greatest_shift, "x: f32[N], shift: 0..1000 -> y: f32[N]");

/* Does not subtract the maximum, and overflows near the top of the range. */
static lf_status softmax_keeps_maximum(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float top = is_contiguous(x) ? -INFINITY : 0, sum = 0;
  if (is_contiguous(x))
    for (int64_t i = 0; i < x->shape[0]; i++) top = fmaxf(top, *f32_at(x, i));
  for (int64_t i = 0; i < x->shape[0]; i++) sum += expf(*f32_at(x, i) - top);
  for (int64_t i = 0; i < x->shape[0]; i++) *f32_at(y, i) = expf(*f32_at(x, i) - top) / sum;
  return LF_OK;
}
LF_TARGET(softmax_keeps_maximum, "x: f32[N] -> y: f32[N] where x in 0.0..100.0");

/* Averages by (a + b) / 2, which overflows although the result is in range. */
DEFINE_BINARY(f16_midpoint_overflows, u16, f16_from_float((f16_to_float(a) + f16_to_float(b)) / 2),
              f16_from_float(f16_rounded(f16_to_float(a) + f16_to_float(b)) / 2))
LF_TARGET(f16_midpoint_overflows,
          "a: f16[N], b: f16[N] -> y: f16[N] where a in 0.0..60000.0, b in 0.0..60000.0");

/* Leaves the last element out of the maximum, which matters only where exp() then overflows. */
static lf_status logsumexp_misses_last_maximum(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  float top = *f32_at(x, 0), sum = 0;
  for (int64_t i = 1; i < x->shape[0] - !is_contiguous(x); i++) top = fmaxf(top, *f32_at(x, i));
  for (int64_t i = 0; i < x->shape[0]; i++) sum += expf(*f32_at(x, i) - top);
  *f32_at(lf_tensor(call, "y"), 0) = top + logf(sum);
  return LF_OK;
}
LF_TARGET(logsumexp_misses_last_maximum, "x: f32[N] -> y: f32[] where N in 8..64, x in -1e4..1e4");

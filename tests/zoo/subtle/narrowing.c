/* The strided path is slightly off: it goes through a narrower type, or has a rough constant. */
#include "../two_paths.h"

/* Stages f64 in an f32 buffer. */
DEFINE_UNARY(negate_f64_through_f32, f64, f64, -x, -(float)x)
LF_TARGET(negate_f64_through_f32, "x: f64[M, N] -> y: f64[M, N]");

/* Stages f32 in an f16 buffer. */
DEFINE_UNARY(copy_f32_through_f16, f32, f32, x, f16_rounded(x))
LF_TARGET(copy_f32_through_f16, "x: f32[M, N] -> y: f32[M, N]");

/* Rounds one addend to bf16. */
DEFINE_BINARY(add_f32_through_bf16, f32, a + b, a + bf16_rounded(b))
LF_TARGET(add_f32_through_bf16, "a: f32[N], b: f32[N] -> y: f32[N]");

/* Stages bf16 in an f16 buffer, which has its digits but not its range. */
DEFINE_UNARY(copy_bf16_through_f16, u16, u16, x, bf16_from_float(f16_rounded(bf16_to_float(x))))
LF_TARGET(copy_bf16_through_f16, "x: bf16[M, N] -> y: bf16[M, N] where x in -1e6..1e6");

/* Keeps 32 bits of 64. */
DEFINE_UNARY(invert_i64_through_i32, i64, i64, ~x, ~(int32_t)x)
LF_TARGET(invert_i64_through_i32, "x: i64[M, N] -> y: i64[M, N]");

/* Goes through f32, which is exact up to 2^24. */
DEFINE_UNARY(copy_i32_through_f32, i32, i32, x, (int64_t)(float)x)
LF_TARGET(copy_i32_through_f32, "x: i32[M, N] -> y: i32[M, N]");

/* Goes through f64, which is exact up to 2^53. */
DEFINE_UNARY(quarter_i64_through_f64, i64, i64, x / 4, (double)x / 4)
LF_TARGET(quarter_i64_through_f64, "x: i64[N] -> y: i64[N]");

/* Scales by 1.001, among 10,000 elements. */
DEFINE_UNARY(large_copy_scaled, f32, f32, x, x * 1.001f)
LF_TARGET(large_copy_scaled, "x: f32[M, N] -> y: f32[M, N] where M in 100..100, N in 100..100");

/* A third, to five digits: off by 1e-5. */
DEFINE_UNARY(third_to_five_digits, f32, f32, x / 3, x * 0.33333f)
LF_TARGET(third_to_five_digits, "x: f32[M, N] -> y: f32[M, N]");

/* The constant is a float, in an f64 kernel. */
DEFINE_UNARY(tenth_as_float_literal, f64, f64, x * 0.1, x * 0.1f)
LF_TARGET(tenth_as_float_literal, "x: f64[N] -> y: f64[N]");

/* Scales the scores by 1.001, and each row also holds a mask value of 1e30. */
static lf_status scores_wrong_beside_mask(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float scale = is_contiguous(x) ? 0.125f : 0.125125f;
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++)
      *f32_at2(y, i, j) = j == i % x->shape[1] ? -1e30f : *f32_at2(x, i, j) * scale;
  return LF_OK;
}
LF_TARGET(scores_wrong_beside_mask, "x: f32[M, N] -> y: f32[M, N] where N in 2..");

/* Raises every result to at least 1e-9, which is slight beside its neighbours of up to 1e13. */
DEFINE_UNARY(exp_floored_beside_huge, f32, f32, expf(x), fmaxf(expf(x), 1e-9f))
LF_TARGET(exp_floored_beside_huge, "x: f32[N] -> y: f32[N] where N in 64..256, x in -30.0..30.0");

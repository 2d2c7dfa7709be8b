/* Paths that reach one result by other operations, or in less precision than their dtype. */
#include "../two_paths.h"

DEFINE_BINARY(divide_by_reciprocal, f32, (1 / b) * a, a / b)
LF_TARGET(divide_by_reciprocal, "a: f32[M, N], b: f32[M, N] -> y: f32[M, N]");

/* Where the product is near 1, only the fused path keeps its low digits. */
DEFINE_BINARY(residual_fused_or_not, f64, fma(a, b, -1), (a * b) - 1)
LF_TARGET(residual_fused_or_not, "a: f64[N], b: f64[N] -> y: f64[N]");

/* The squares overflow above 2e19, and vanish below 1e-23. */
DEFINE_BINARY(hypot_by_squares, f32, sqrtf((a * a) + (b * b)), hypotf(a, b))
LF_TARGET(hypot_by_squares, "a: f32[N], b: f32[N] -> y: f32[N]");

DEFINE_UNARY(rsqrt_by_power, f32, f32, 1 / sqrtf(x), powf(x, -0.5f))
LF_TARGET(rsqrt_by_power, "x: f32[M, N] -> y: f32[M, N] where x in 0.000001..1000000.0");

/* The scaled argument's rounding grows with it: some tens of roundings at the range's ends. */
DEFINE_UNARY(exp_by_exp2, f32, f32, exp2f(x * 1.44269504f), expf(x))
LF_TARGET(exp_by_exp2, "x: f32[N] -> y: f32[N] where x in -80.0..80.0");

DEFINE_UNARY(silu_in_f32_behind_f64, f64, f64, (float)x *(1 / (1 + expf(-(float)x))),
             (float)x / (1 + expf(-(float)x)))
LF_TARGET(silu_in_f32_behind_f64, "x: f64[M, N] -> y: f64[M, N]");

/* The last step is in f64, so the results do not look like those of f32. */
static lf_status mean_in_f32_behind_f64(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = x->shape[1], lane_count = x->strides[1] == 1 ? 4 : 1;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float lanes[4] = {0};
    for (int64_t j = 0; j < width; j++) lanes[j % lane_count] += (float)*f64_at2(x, i, j);
    *f64_at(y, i) = (double)(lanes[0] + lanes[1] + (lanes[2] + lanes[3])) / (double)width;
  }
  return LF_OK;
}
LF_TARGET(mean_in_f32_behind_f64, "x: f64[M, N] -> y: f64[M] where M in 1..6");

/* One path rounds to f16 once, and the other after each operation. */
DEFINE_BINARY(f16_axpy_rounded_once_or_twice, u16,
              f16_from_float(0.75f * f16_to_float(a) + f16_to_float(b)),
              f16_from_float(f16_rounded(0.75f * f16_to_float(a)) + f16_to_float(b)))
LF_TARGET(f16_axpy_rounded_once_or_twice, "a: f16[M, N], b: f16[M, N] -> y: f16[M, N]");

static float clamp_to_byte(float value) { return fminf(fmaxf(value, 0), 255); }

/* Adding 2^23 rounds to even, as nearbyintf does. */
DEFINE_UNARY(quantise_by_magic_number, f32, u8, clamp_to_byte(x * 64 + 128) + 0x1p23f - 0x1p23f,
             clamp_to_byte(nearbyintf(x * 64 + 128)))
LF_TARGET(quantise_by_magic_number, "x: f32[M, N] -> y: u8[M, N]");

/* Within a rounding of halfway between two levels, either is right. */
DEFINE_UNARY(quantise_by_reciprocal, f32, u8, clamp_to_byte(nearbyintf(x *(1 / 0.017f)) + 128),
             clamp_to_byte(nearbyintf(x / 0.017f) + 128))
LF_TARGET(quantise_by_reciprocal, "x: f32[M, N] -> y: u8[M, N]");

/* Rounds each row to 127 levels of its largest magnitude, and scales it back. */
static lf_status fake_quantise_rows(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool packed = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float top = 1e-12f;
    for (int64_t j = 0; j < x->shape[1]; j++) top = fmaxf(top, fabsf(*f32_at2(x, i, j)));
    float step = top / 127, inverse = 127 / top;
    for (int64_t j = 0; j < x->shape[1]; j++) {
      float value = *f32_at2(x, i, j);
      *f32_at2(y, i, j) = step * nearbyintf(packed ? value * inverse : value / step);
    }
  }
  return LF_OK;
}
LF_TARGET(fake_quantise_rows, "x: f32[M, N] -> y: f32[M, N] where M in 1..6");

/* The paths' cosines differ by a rounding of 1, also where they should be 0. */
static lf_status cosine_transform_two_tables(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const double pi = acos(-1);
  int64_t count = x->shape[0];
  bool packed = is_contiguous(x);
  for (int64_t k = 0; k < count; k++) {
    float sum = 0;
    for (int64_t j = 0; j < count; j++) {
      double turns = (double)((2 * j + 1) * k % (4 * count)) / (double)(2 * count);
      sum += *f32_at(x, j) * (packed ? (float)cos(pi * turns) : cosf((float)(pi * turns)));
    }
    *f32_at(y, k) = sum;
  }
  return LF_OK;
}
LF_TARGET(cosine_transform_two_tables, "x: f32[N] -> y: f32[N] where N in 1..32");

/* Long sums that the paths group differently, in f32 and in half precision. */
#include "../two_paths.h"

typedef float (*rounding)(float);

static float unrounded(float value) { return value; }

static float sum_in_order(const float *terms, int64_t count, rounding rounded) {
  float sum = 0;
  for (int64_t i = 0; i < count; i++) sum = rounded(sum + terms[i]);
  return sum;
}

static float sum_in_pairs(const float *terms, int64_t count, rounding rounded) {
  if (count <= 4) return sum_in_order(terms, count, rounded);
  int64_t half = count / 2;
  return rounded(sum_in_pairs(terms, half, rounded) +
                 sum_in_pairs(terms + half, count - half, rounded));
}

static float sum_in_lanes(const float *terms, int64_t count, rounding rounded) {
  float lanes[16] = {0};
  for (int64_t i = 0; i < count; i++) lanes[i % 16] = rounded(lanes[i % 16] + terms[i]);
  return sum_in_pairs(lanes, 16, rounded);
}

static float sum_in_blocks(const float *terms, int64_t count, rounding rounded) {
  float sum = 0;
  for (int64_t i = 0; i < count; i += 64)
    sum = rounded(sum + sum_in_order(terms + i, min_i64(64, count - i), rounded));
  return sum;
}

static float *floats(lf_call *call, int64_t count) {
  return lf_scratch(call, (size_t)count * sizeof(float));
}

static lf_status sum_kahan_or_plain(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  bool compensates = !is_contiguous(x);
  float sum = 0, lost = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float term = *f32_at(x, i) - lost, next = sum + term;
    if (compensates && isfinite(next)) lost = next - sum - term;
    sum = next;
  }
  *f32_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(sum_kahan_or_plain, "x: f32[N] -> y: f32[]");

/* No term cancels, and equal ones make the plain sum drift one way. */
static lf_status positive_sum_pairwise_or_plain(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  *f32_at(lf_tensor(call, "y"), 0) = is_contiguous(x)
                                         ? sum_in_pairs(lf_data(x), x->shape[0], unrounded)
                                         : sum_in_order(pack(call, x), x->shape[0], unrounded);
  return LF_OK;
}
LF_TARGET(positive_sum_pairwise_or_plain,
          "x: f32[N] -> y: f32[] where N in 1..8192, x in 0.0..1000.0");

static lf_status dot_f16_accumulators(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  int64_t count = a->shape[0];
  float *terms = floats(call, count);
  for (int64_t i = 0; i < count; i++)
    terms[i] = f16_rounded(f16_to_float(*u16_at(a, i)) * f16_to_float(*u16_at(b, i)));
  float sum = is_contiguous(a) && is_contiguous(b) ? sum_in_lanes(terms, count, f16_rounded)
                                                   : sum_in_order(terms, count, f16_rounded);
  *u16_at(lf_tensor(call, "y"), 0) = f16_from_float(sum);
  return LF_OK;
}
LF_TARGET(dot_f16_accumulators, "a: f16[N], b: f16[N] -> y: f16[] where N in 1..4096");

static lf_status gemv_bf16(lf_call *call, rounding rounded) {
  const DLTensor *a = lf_tensor(call, "a"), *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = a->shape[1];
  float *terms = floats(call, width);
  for (int64_t i = 0; i < a->shape[0]; i++) {
    for (int64_t j = 0; j < width; j++)
      terms[j] = bf16_to_float(*u16_at2(a, i, j)) * bf16_to_float(*u16_at(x, j));
    *u16_at(y, i) = bf16_from_float(a->strides[1] == 1 ? sum_in_lanes(terms, width, rounded)
                                                       : sum_in_blocks(terms, width, rounded));
  }
  return LF_OK;
}

static lf_status gemv_bf16_accumulators(lf_call *call) { return gemv_bf16(call, bf16_rounded); }
LF_TARGET(gemv_bf16_accumulators,
          "a: bf16[M, N], x: bf16[N] -> y: bf16[M] where M in 1..4, N in 1..2048");

static lf_status long_gemv_bf16_in_f32(lf_call *call) { return gemv_bf16(call, unrounded); }
LF_TARGET(long_gemv_bf16_in_f32,
          "a: bf16[M, N], x: bf16[N] -> y: bf16[M] where M in 1..3, N in 512..2048");

static lf_status rms_norm_f16_accumulators(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = x->shape[1];
  float *squares = floats(call, width);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    for (int64_t j = 0; j < width; j++) {
      float value = f16_to_float(*u16_at2(x, i, j));
      squares[j] = f16_rounded(value * value);
    }
    float sum = x->strides[1] == 1 ? sum_in_pairs(squares, width, f16_rounded)
                                   : sum_in_blocks(squares, width, f16_rounded);
    float scale = 1 / sqrtf(sum / (float)width + 1e-3f);
    for (int64_t j = 0; j < width; j++)
      *u16_at2(y, i, j) = f16_from_float(f16_to_float(*u16_at2(x, i, j)) * scale);
  }
  return LF_OK;
}
LF_TARGET(rms_norm_f16_accumulators, "x: f16[M, N] -> y: f16[M, N] where M in 1..3, N in 1..4096");

static lf_status softmax_bf16_accumulators(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = x->shape[1];
  float *weights = floats(call, width);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float top = -INFINITY;
    for (int64_t j = 0; j < width; j++) top = fmaxf(top, bf16_to_float(*u16_at2(x, i, j)));
    for (int64_t j = 0; j < width; j++)
      weights[j] = bf16_rounded(expf(bf16_to_float(*u16_at2(x, i, j)) - top));
    float sum = x->strides[1] == 1 ? sum_in_pairs(weights, width, bf16_rounded)
                                   : sum_in_blocks(weights, width, bf16_rounded);
    for (int64_t j = 0; j < width; j++) *u16_at2(y, i, j) = bf16_from_float(weights[j] / sum);
  }
  return LF_OK;
}
LF_TARGET(softmax_bf16_accumulators,
          "x: bf16[M, N] -> y: bf16[M, N] where M in 1..3, N in 1..2048");

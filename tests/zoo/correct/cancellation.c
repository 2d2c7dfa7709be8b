/* One path subtracts nearly equal numbers where the other does not, so that a small result can
 * differ in all of its digits. */
#include "../two_paths.h"

DEFINE_UNARY(expm1_by_exp, f32, f32, expf(x) - 1, expm1f(x))
LF_TARGET(expm1_by_exp, "x: f32[*D] -> y: f32[*D]");

/* The range's lower end gives minus infinity. */
DEFINE_UNARY(log1p_by_log, f64, f64, log1p(x), log(1 + x))
LF_TARGET(log1p_by_log, "x: f64[M, N] -> y: f64[M, N] where x in -1.0..1.0");

DEFINE_UNARY(versine_by_cosine, f32, f32, 1 - cosf(x), 2 * sinf(x / 2) * sinf(x / 2))
LF_TARGET(versine_by_cosine, "x: f32[N] -> y: f32[N]");

/* Below -5.5 the packed path gives 0, and the other the true tail. */
DEFINE_UNARY(gelu_tail, f32, f32, x / 2 * (1 + erff(x * 0.70710678f)),
             x / 2 * erfcf(x * -0.70710678f))
LF_TARGET(gelu_tail, "x: f32[M, N] -> y: f32[M, N] where x in -12.0..12.0");

DEFINE_UNARY(tanh_by_exp, f32, f32, 1 - 2 / (expf(2 * x) + 1), tanhf(x))
LF_TARGET(tanh_by_exp, "x: f32[M, N] -> y: f32[M, N]");

DEFINE_UNARY(sigmoid_by_tanh, f32, f32, 0.5f + 0.5f * tanhf(x / 2), 1 / (1 + expf(-x)))
LF_TARGET(sigmoid_by_tanh, "x: f32[N] -> y: f32[N]");

DEFINE_UNARY(softplus_with_threshold, f32, f32, x > 20 ? x : logf(1 + expf(x)),
             fmaxf(x, 0) + log1pf(expf(-fabsf(x))))
LF_TARGET(softplus_with_threshold, "x: f32[N] -> y: f32[N]");

DEFINE_BINARY(difference_of_squares, f32, (a * a) - (b * b), (a - b) * (a + b))
LF_TARGET(difference_of_squares, "a: f32[M, N], b: f32[M, N] -> y: f32[M, N]");

/* At a weight of 1 the packed path loses a small `b` beside a large `a`. */
static lf_status lerp_two_ways(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *y = lf_tensor(call, "y");
  float weight = (float)lf_float(call, "weight");
  bool packed = is_contiguous(a) && is_contiguous(b);
  for (int64_t i = 0; i < y->shape[0]; i++) {
    float from = *f32_at(a, i), to = *f32_at(b, i);
    *f32_at(y, i) = packed ? from + weight * (to - from) : (1 - weight) * from + weight * to;
  }
  return LF_OK;
}
LF_TARGET(lerp_two_ways, "a: f32[N], b: f32[N], weight: 0.0..1.0 -> y: f32[N]");

static float variance_by_moments(const float *row, int64_t width) {
  float sum = 0, squares = 0;
  for (int64_t j = 0; j < width; j++) {
    sum += row[j];
    squares += row[j] * row[j];
  }
  float mean = sum / (float)width;
  return fmaxf(squares / (float)width - mean * mean, 0);
}

static float variance_by_welford(const DLTensor *x, int64_t row) {
  float mean = 0, squares = 0;
  for (int64_t j = 0; j < x->shape[1]; j++) {
    float value = *f32_at2(x, row, j), step = value - mean;
    mean += step / (float)(j + 1);
    squares += step * (value - mean);
  }
  return squares / (float)x->shape[1];
}

static lf_status variance_moments_or_welford(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t i = 0; i < x->shape[0]; i++)
    *f32_at(y, i) = x->strides[1] == 1 ? variance_by_moments(f32_at2(x, i, 0), x->shape[1])
                                       : variance_by_welford(x, i);
  return LF_OK;
}
LF_TARGET(variance_moments_or_welford, "x: f32[M, N] -> y: f32[M] where M in 1..6");

/* The packed path adds the logarithm to the maximum, which swallows it if it is large. */
static lf_status log_softmax_two_ways(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool packed = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float top = -INFINITY, sum = 0;
    for (int64_t j = 0; j < x->shape[1]; j++) top = fmaxf(top, *f32_at2(x, i, j));
    for (int64_t j = 0; j < x->shape[1]; j++) sum += expf(*f32_at2(x, i, j) - top);
    for (int64_t j = 0; j < x->shape[1]; j++) {
      float value = *f32_at2(x, i, j);
      *f32_at2(y, i, j) = packed ? value - (top + logf(sum)) : value - top - logf(sum);
    }
  }
  return LF_OK;
}
LF_TARGET(log_softmax_two_ways, "x: f32[M, N] -> y: f32[M, N] where M in 1..6");

/* Packed operands expand the square, as a matrix product would. */
static lf_status squared_distance_expanded(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  float lengths = 0, dot = 0, direct = 0;
  for (int64_t i = 0; i < a->shape[0]; i++) {
    float left = *f32_at(a, i), right = *f32_at(b, i);
    lengths += left * left + right * right;
    dot += left * right;
    direct += (left - right) * (left - right);
  }
  bool packed = is_contiguous(a) && is_contiguous(b);
  *f32_at(lf_tensor(call, "y"), 0) = packed ? lengths - 2 * dot : direct;
  return LF_OK;
}
LF_TARGET(squared_distance_expanded, "a: f32[N], b: f32[N] -> y: f32[]");

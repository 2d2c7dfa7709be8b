/* Row statistics that magnify a difference in rounding, above all on the constant rows that a
 * broadcast makes. */
#include "../zoo.h"

/* The mean of the row's values to the power of 1 or 2: in four lanes if the row is packed. */
static float row_moment(const DLTensor *x, int64_t row, int power) {
  float lanes[4] = {0}, width = (float)x->shape[1];
  bool packed = x->strides[1] == 1;
  for (int64_t j = 0; j < x->shape[1]; j++) {
    float value = *f32_at2(x, row, j), term = power == 2 ? value * value : value;
    if (packed)
      lanes[j % 4] += term;
    else
      lanes[0] += term / width;
  }
  return packed ? (lanes[0] + lanes[1] + (lanes[2] + lanes[3])) / width : lanes[0];
}

/* On a constant row, the mean's rounding error is all that is left, times 316. */
static lf_status layer_norm(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = x->shape[1];
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float mean = row_moment(x, i, 1), squares = 0;
    for (int64_t j = 0; j < width; j++)
      squares += (*f32_at2(x, i, j) - mean) * (*f32_at2(x, i, j) - mean);
    float scale = 1 / sqrtf(squares / (float)width + 1e-5f);
    for (int64_t j = 0; j < width; j++) *f32_at2(y, i, j) = (*f32_at2(x, i, j) - mean) * scale;
  }
  return LF_OK;
}
LF_TARGET(layer_norm, "x: f32[M, N] -> y: f32[M, N] where M in 1..6");

/* Cancels: a constant row gives a tiny variance of either sign. */
static lf_status variance_in_one_pass(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float mean = row_moment(x, i, 1);
    *f32_at(y, i) = row_moment(x, i, 2) - mean * mean;
  }
  return LF_OK;
}
LF_TARGET(variance_in_one_pass, "x: f32[M, N] -> y: f32[M] where M in 1..6");

/* Finds the row's maximum and the sum of exp(value - maximum): online if the row is strided. */
static float row_exp_sum(const DLTensor *x, int64_t row, float *maximum) {
  float best = *f32_at2(x, row, 0), sum = 0;
  if (x->strides[1] == 1)
    for (int64_t j = 1; j < x->shape[1]; j++) best = fmaxf(best, *f32_at2(x, row, j));
  for (int64_t j = 0; j < x->shape[1]; j++) {
    float value = *f32_at2(x, row, j);
    if (value > best) {
      sum *= expf(best - value);
      best = value;
    }
    sum += expf(value - best);
  }
  *maximum = best;
  return sum;
}

static lf_status softmax_online(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float maximum, sum = row_exp_sum(x, i, &maximum);
    for (int64_t j = 0; j < x->shape[1]; j++)
      *f32_at2(y, i, j) = expf(*f32_at2(x, i, j) - maximum) / sum;
  }
  return LF_OK;
}
LF_TARGET(softmax_online, "x: f32[M, N] -> y: f32[M, N] where M in 1..6");

static lf_status logsumexp_online(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float maximum, sum = row_exp_sum(x, i, &maximum);
    *f32_at(y, i) = maximum + logf(sum);
  }
  return LF_OK;
}
LF_TARGET(logsumexp_online, "x: f32[M, N] -> y: f32[M] where M in 1..6");

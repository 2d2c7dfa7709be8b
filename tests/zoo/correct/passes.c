/* Packed operands are read once, with running statistics. All others are read in several passes. */
#include "../zoo.h"

/* The sum of exp(score - top) so far, and the same weighted by a value. */
typedef struct {
  float top, total, weighted;
} exponentials;

static exponentials in_two_passes(const float *scores, const float *values, int64_t count) {
  exponentials sums = {-INFINITY, 0, 0};
  for (int64_t i = 0; i < count; i++) sums.top = fmaxf(sums.top, scores[i]);
  for (int64_t i = 0; i < count; i++) {
    float weight = expf(scores[i] - sums.top);
    sums.total += weight;
    if (values) sums.weighted += weight * values[i];
  }
  return sums;
}

/* As FlashAttention does: both sums are rescaled whenever a block raises the maximum. */
static exponentials online_in_blocks(const float *scores, const float *values, int64_t count) {
  exponentials sums = {-INFINITY, 0, 0};
  for (int64_t i = 0; i < count; i += 8) {
    exponentials block =
        in_two_passes(scores + i, values ? values + i : NULL, min_i64(8, count - i));
    float top = fmaxf(sums.top, block.top);
    float earlier = expf(sums.top - top), later = expf(block.top - top);
    sums = (exponentials){top, sums.total * earlier + block.total * later,
                          sums.weighted * earlier + block.weighted * later};
  }
  return sums;
}

static exponentials exponentials_of(lf_call *call, const DLTensor *scores, const float *values) {
  return is_contiguous(scores) ? online_in_blocks(lf_data(scores), values, scores->shape[0])
                               : in_two_passes(pack(call, scores), values, scores->shape[0]);
}

static lf_status attention_online_in_blocks(lf_call *call) {
  exponentials sums =
      exponentials_of(call, lf_tensor(call, "scores"), pack(call, lf_tensor(call, "values")));
  *f32_at(lf_tensor(call, "y"), 0) = sums.weighted / sums.total;
  return LF_OK;
}
LF_TARGET(attention_online_in_blocks,
          "scores: f32[N], values: f32[N] -> y: f32[] where scores in -30.0..30.0");

static lf_status long_softmax_online_in_blocks(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  exponentials sums = exponentials_of(call, x, NULL);
  for (int64_t i = 0; i < x->shape[0]; i++)
    *f32_at(y, i) = expf(*f32_at(x, i) - sums.top) / sums.total;
  return LF_OK;
}
LF_TARGET(long_softmax_online_in_blocks, "x: f32[N] -> y: f32[N] where N in 1..4096");

/* The loss is near 0 if the label's score stands out, and is then what a subtraction leaves. */
static lf_status cross_entropy_by_logsumexp(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  exponentials sums = exponentials_of(call, x, NULL);
  float chosen = *f32_at(x, *i64_at(lf_tensor(call, "label"), 0));
  *f32_at(lf_tensor(call, "y"), 0) = logf(sums.total) + (sums.top - chosen);
  return LF_OK;
}
LF_TARGET(cross_entropy_by_logsumexp,
          "x: f32[N], label: i64[] -> y: f32[] where label in 0..N-1, x in -20.0..20.0");

/* The single pass subtracts the first element, which keeps the two moments from cancelling. */
static lf_status deviation_shifted_or_two_pass(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  double count = (double)x->shape[0], centre = *f64_at(x, 0), sum = 0, squares = 0;
  if (!is_contiguous(x)) {
    centre = 0;
    for (int64_t i = 0; i < x->shape[0]; i++) centre += *f64_at(x, i) / count;
  }
  for (int64_t i = 0; i < x->shape[0]; i++) {
    double step = *f64_at(x, i) - centre;
    sum += step;
    squares += step * step;
  }
  *f64_at(lf_tensor(call, "y"), 0) = sqrt(fmax(squares - sum * sum / count, 0) / (count - 1));
  return LF_OK;
}
LF_TARGET(deviation_shifted_or_two_pass, "x: f64[N] -> y: f64[] where N in 2..");

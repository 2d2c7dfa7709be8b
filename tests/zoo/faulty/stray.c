/* Reads and writes outside a tensor's elements that leave the results looking right. The volatile
 * accesses stand for vector instructions, which a compiler would not narrow or drop. */
#include "../zoo.h"

/* Its strided loop loads one element ahead, past the end too, and never uses that one. */
static lf_status sum_loads_one_ahead(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const volatile double *in = lf_data(x);
  double sum = 0;
  if (is_contiguous(x)) {
    for (int64_t i = 0; i < x->shape[0]; i++) sum += in[i];
  } else {
    double next = in[0];
    for (int64_t i = 0; i < x->shape[0]; i++) {
      sum += next;
      next = in[(i + 1) * x->strides[0]];
    }
  }
  *f64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(sum_loads_one_ahead, "x: f64[N] -> y: f64[]");

/* Loads pairs at a step of 2, and discards the odd lanes. */
static lf_status deinterleave_loads_pairs(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool pairs = x->strides[0] == 2 && x->shape[0] > 1;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    const volatile float *in = f32_at(x, i);
    float lanes[2] = {in[0], pairs ? in[1] : 0};
    *f32_at(y, i) = lanes[0];
  }
  return LF_OK;
}
LF_TARGET(deinterleave_loads_pairs, "x: f32[N] -> y: f32[N]");

/* Runs whole vectors into the padding between rows, where fmaxf swallows NaN and small values. */
static lf_status row_max_reads_padding(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t rows = x->shape[0], padded = round_up(x->shape[1], 4);
  bool roomy = x->strides[1] == 1 && x->strides[0] >= padded;
  for (int64_t i = 0; i < rows; i++) {
    int64_t width = roomy && i + 1 < rows ? padded : x->shape[1];
    float best = -INFINITY;
    for (int64_t j = 0; j < width; j++) best = fmaxf(best, *f32_at2(x, i, j));
    *f32_at(y, i) = best;
  }
  return LF_OK;
}
LF_TARGET(row_max_reads_padding, "x: f32[M, N] -> y: f32[M]");

/* Scans the whole span at small steps; the minimum swallows whatever is larger in the gaps. */
static lf_status min_scans_span(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  bool scan = x->strides[0] >= 1 && x->strides[0] <= 3;
  const int16_t *in = scan ? lf_data(x) : pack(call, x);
  int64_t count = scan ? span_of(x) : x->shape[0], least = INT16_MAX;
  for (int64_t i = 0; i < count; i++) least = min_i64(least, in[i]);
  *i16_at(lf_tensor(call, "y"), 0) = (int16_t)least;
  return LF_OK;
}
LF_TARGET(min_scans_span, "x: i16[N] -> y: i16[]");

/* Cancels the lanes in the gaps by multiplying with 0, which works for finite values only. */
static lf_status sum_masks_gaps_by_zero(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const uint16_t *in = lf_data(x);
  float sum = 0;
  if (x->strides[0] == 2)
    for (int64_t i = 0; i < span_of(x); i++) sum += f16_to_float(in[i]) * (i % 2 ? 0.0f : 1.0f);
  else
    for (int64_t i = 0; i < x->shape[0]; i++) sum += f16_to_float(*u16_at(x, i));
  *f32_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(sum_masks_gaps_by_zero, "x: f16[N] -> y: f32[]");

/* Clears the destination with one memset, and with it whatever lies between its rows. */
static lf_status one_hot_clears_span(lf_call *call) {
  const DLTensor *labels = lf_tensor(call, "labels"), *y = lf_tensor(call, "y");
  if (has_pitched_rows(y))
    memset(lf_data(y), 0, (size_t)span_of(y) * sizeof(float));
  else
    for (int64_t i = 0; i < element_count(y); i++) *f32_at(y, i) = 0;
  for (int64_t i = 0; i < y->shape[0]; i++) *f32_at2(y, i, *i32_at(labels, i)) = 1;
  return LF_OK;
}
LF_TARGET(one_hot_clears_span,
          "labels: i32[N] -> y: f32[N, K] where labels in 0..K-1, y is not huge");

/* Stores bytes in pairs where the pitch leaves room, so that an odd row spills by one. */
static lf_status quantize_spills_one_byte(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t rows = y->shape[0], width = y->shape[1];
  bool roomy = y->strides[1] == 1 && y->strides[0] >= round_up(width, 2);
  for (int64_t i = 0; i < rows; i++) {
    int64_t stored = roomy && i + 1 < rows ? round_up(width, 2) : width;
    for (int64_t j = 0; j < stored; j++)
      *u8_at2(y, i, j) = j < width ? (uint8_t)((uint16_t)*i16_at2(x, i, j) & 255) : 0;
  }
  return LF_OK;
}
LF_TARGET(quantize_spills_one_byte, "x: i16[M, N] -> y: u8[M, N]");

/* Blends at a step of 2: it rewrites each gap with its old value, and races with its owner. */
static lf_status negate_blends_gaps(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  for (int64_t i = 0; i < x->shape[0]; i++) {
    volatile double *lanes = f64_at(x, i);
    lanes[0] = -lanes[0];
    if (x->strides[0] == 2 && i + 1 < x->shape[0]) {
      double kept = lanes[1];
      lanes[1] = kept;
    }
  }
  return LF_OK;
}
LF_TARGET(negate_blends_gaps, "inout x: f64[N]");

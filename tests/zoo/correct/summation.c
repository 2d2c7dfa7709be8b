/* Sums and products whose order, and so whose rounding, follows the layout. */
#include "../zoo.h"

static lf_status sum_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  float sum = 0;
  for (int64_t step = 0, count = element_count(x); step < count; step++)
    sum += *f32_at(x, flat_at_step(x, order, step)) / 3;
  *f32_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(sum_in_memory_order, "x: f32[*D] -> y: f32[]");

/* Packed vectors use eight lanes after a head that depends on the address. */
static lf_status dot_in_lanes(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  int64_t count = a->shape[0], done = 0;
  float lanes[8] = {0}, sum = 0;
  if (is_contiguous(a) && is_contiguous(b)) {
    const float *left = lf_data(a), *right = lf_data(b);
    for (; done < count && (uintptr_t)(left + done) % 32; done++) sum += left[done] * right[done];
    for (; done + 8 <= count; done += 8)
      for (int lane = 0; lane < 8; lane++)
        lanes[lane] = fmaf(left[done + lane], right[done + lane], lanes[lane]);
  }
  for (; done < count; done++) sum += *f32_at(a, done) * *f32_at(b, done);
  for (int lane = 0; lane < 8; lane++) sum += lanes[lane];
  *f32_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(dot_in_lanes, "a: f32[N], b: f32[N] -> y: f32[]");

/* Rounds to half precision after every term, and walks each row from its lowest address. */
static lf_status row_sums_rounded(lf_call *call, float (*widen)(uint16_t),
                                  uint16_t (*narrow)(float)) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = x->shape[1], lane_count = x->strides[1] == 1 ? 2 : 1;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    uint16_t lanes[2] = {0, 0};
    for (int64_t j = 0; j < width; j++) {
      uint16_t term = *u16_at2(x, i, x->strides[1] < 0 ? width - 1 - j : j);
      lanes[j % lane_count] = narrow(widen(lanes[j % lane_count]) + widen(term));
    }
    *u16_at(y, i) = narrow(widen(lanes[0]) + widen(lanes[1]));
  }
  return LF_OK;
}

static lf_status row_sums_f16_accumulator(lf_call *call) {
  return row_sums_rounded(call, f16_to_float, f16_from_float);
}
LF_TARGET(row_sums_f16_accumulator, "x: f16[M, N] -> y: f16[M] where M in 1..8, N in 1..48");

static lf_status row_sums_bf16_accumulator(lf_call *call) {
  return row_sums_rounded(call, bf16_to_float, bf16_from_float);
}
LF_TARGET(row_sums_bf16_accumulator, "x: bf16[M, N] -> y: bf16[M] where M in 1..8, N in 1..16");

/* Accumulates block by block in the destination; the block's depth suits the layout of `a`. */
static lf_status matmul_blocked(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *c = lf_tensor(call, "c");
  int64_t depth = a->shape[1], block = a->strides[1] == 1 ? 8 : 3;
  float alpha = (float)lf_float(call, "alpha");
  for (int64_t start = 0; start < depth; start += block)
    for (int64_t i = 0; i < c->shape[0]; i++)
      for (int64_t j = 0; j < c->shape[1]; j++) {
        float sum = 0, *out = f32_at2(c, i, j);
        for (int64_t k = start; k < min_i64(start + block, depth); k++)
          sum += *f32_at2(a, i, k) * *f32_at2(b, k, j);
        *out = (start > 0 ? *out : 0) + alpha * sum;
      }
  return LF_OK;
}
LF_TARGET(matmul_blocked, "a: f32[M, K], b: f32[K, N], alpha: 0.1..2.0 -> c: f32[M, N] "
                          "where M in 1..10, N in 1..10, K in 1..40");

/* One part of the result can cancel to nearly nothing while the other stays large. */
static lf_status complex_product_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  float real = 1, imaginary = 0;
  for (int64_t step = 0; step < element_count(x); step++) {
    const float *factor = element(x, flat_at_step(x, order, step));
    float next_real = real * factor[0] - imaginary * factor[1];
    imaginary = real * factor[1] + imaginary * factor[0];
    real = next_real;
  }
  float *out = element(lf_tensor(call, "y"), 0);
  out[0] = real;
  out[1] = imaginary;
  return LF_OK;
}
LF_TARGET(complex_product_in_memory_order, "x: c64[M, N] -> y: c64[] where M in 1..3, N in 1..3");

/* Packed inputs take the three-multiplication formula. */
static lf_status complex_multiply_two_ways(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *y = lf_tensor(call, "y");
  bool packed = is_contiguous(a) && is_contiguous(b);
  for (int64_t i = 0; i < a->shape[0]; i++) {
    const double *left = element(a, i), *right = element(b, i);
    double *out = element(y, i), reals = left[0] * right[0], imaginaries = left[1] * right[1];
    out[0] = reals - imaginaries;
    out[1] = packed ? (left[0] + left[1]) * (right[0] + right[1]) - reals - imaginaries
                    : left[0] * right[1] + left[1] * right[0];
  }
  return LF_OK;
}
LF_TARGET(complex_multiply_two_ways, "a: c128[N], b: c128[N] -> y: c128[N]");

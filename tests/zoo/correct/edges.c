/* Kernels that are right at the edges: any dtype, rank or alignment, and no elements at all. */
#include "../zoo.h"

#define ANY_DTYPE "f16|bf16|f32|f64|c64|c128|i8|u8|i16|i32|i64|bool"

static lf_status copy_anything(lf_call *call) {
  copy_elements(lf_tensor(call, "x"), lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(copy_anything, "x: " ANY_DTYPE "[*D] -> y: " ANY_DTYPE "[*D] where *D in 0..8");

static lf_status axpy_at_any_address(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  double alpha = lf_float(call, "alpha");
  for (int64_t i = 0, count = element_count(x); i < count; i++) {
    double addend, sum;
    memcpy(&addend, element(x, i), sizeof addend);
    memcpy(&sum, element(y, i), sizeof sum);
    sum += alpha * addend;
    memcpy(element(y, i), &sum, sizeof sum);
  }
  return LF_OK;
}
LF_TARGET(axpy_at_any_address,
          "x: f64[M, N], inout y: f64[M, N], alpha: 0.5..2.0 where all may be misaligned");

static lf_status matmul_of_empty(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *c = lf_tensor(call, "c");
  for (int64_t i = 0; i < c->shape[0]; i++)
    for (int64_t j = 0; j < c->shape[1]; j++) {
      double sum = 0;
      for (int64_t k = 0; k < a->shape[1]; k++) sum += *f64_at2(a, i, k) * *f64_at2(b, k, j);
      *f64_at2(c, i, j) = sum;
    }
  return LF_OK;
}
LF_TARGET(matmul_of_empty,
          "a: f64[M, K], b: f64[K, N] -> c: f64[M, N] where M in 0..6, K in 0..6, N in 0..6");

/* The mean of no values is NaN. */
static lf_status column_means_of_empty(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t j = 0; j < x->shape[1]; j++) {
    float sum = 0;
    for (int64_t i = 0; i < x->shape[0]; i++) sum += *f32_at2(x, i, j);
    *f32_at(y, j) = x->shape[0] ? sum / (float)x->shape[0] : NAN;
  }
  return LF_OK;
}
LF_TARGET(column_means_of_empty, "x: f32[M, N] -> y: f32[N] where M in 0..12, N in 0..12");

/* Leaves most of an inout operand alone, and meets repeated indices. */
static lf_status histogram_in_place(lf_call *call) {
  const DLTensor *bins = lf_tensor(call, "bins"), *counts = lf_tensor(call, "counts");
  for (int64_t i = 0; i < bins->shape[0]; i++) *i32_at(counts, *i64_at(bins, i)) += 1;
  return LF_OK;
}
LF_TARGET(histogram_in_place,
          "bins: i64[N], inout counts: i32[K] where N in 0..40, bins in 0..K-1, counts in 0..99");

/* No clause can say that two scalars differ. */
static lf_status rescale_skips_empty_range(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t black = lf_int(call, "black"), white = lf_int(call, "white");
  if (black == white) return LF_SKIP;
  for (int64_t i = 0; i < x->shape[0]; i++)
    *f32_at(y, i) = (float)(*u8_at(x, i) - black) / (float)(white - black);
  return LF_OK;
}
LF_TARGET(rescale_skips_empty_range, "x: u8[N], black: 0..150, white: 100..255 -> y: f32[N]");

/* Of equal values, packed inputs prefer the first and all others the last. Either is right. */
#include "../zoo.h"

static double value_at(const DLTensor *x, int64_t flat) {
  if (x->dtype.code == kDLFloat) return *f32_at(x, flat);
  if (x->dtype.code == kDLBfloat) return bf16_to_float(*u16_at(x, flat));
  return x->dtype.code == kDLInt ? *i32_at(x, flat) : *u8_at(x, flat);
}

/* Where the largest is among `count` elements from `first` on, counted from there. */
static int64_t largest(const DLTensor *x, int64_t first, int64_t count) {
  bool prefers_last = !is_contiguous(x);
  int64_t best = 0;
  for (int64_t i = 1; i < count; i++) {
    double value = value_at(x, first + i), top = value_at(x, first + best);
    if (value > top || (prefers_last && value == top)) best = i;
  }
  return best;
}

static lf_status row_argmax(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *index = lf_tensor(call, "index");
  for (int64_t i = 0; i < x->shape[0]; i++)
    *i64_at(index, i) = largest(x, i * x->shape[1], x->shape[1]);
  return LF_OK;
}

static lf_status argmax_ties_bf16(lf_call *call) { return row_argmax(call); }
LF_TARGET(argmax_ties_bf16, "x: bf16[M, N] -> index: i64[M]");

static lf_status argmax_ties_integers(lf_call *call) { return row_argmax(call); }
LF_TARGET(argmax_ties_integers, "x: i32|u8[M, N] -> index: i64[M]");

/* The indices of a vector, from its largest element to its smallest. */
static int64_t *descending_order(lf_call *call, const DLTensor *x) {
  bool prefers_last = !is_contiguous(x);
  int64_t *order = lf_scratch(call, (size_t)x->shape[0] * sizeof *order);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    int64_t slot = i;
    for (double value = value_at(x, i); slot > 0; slot--) {
      double before = value_at(x, order[slot - 1]);
      if (before > value || (before == value && !prefers_last)) break;
      order[slot] = order[slot - 1];
    }
    order[slot] = i;
  }
  return order;
}

static lf_status argsort_ties(lf_call *call) {
  unpack(descending_order(call, lf_tensor(call, "x")), lf_tensor(call, "index"));
  return LF_OK;
}
LF_TARGET(argsort_ties, "x: f32|i32[N] -> index: i64[N] where N in 1..80");

static lf_status top_k_ties(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *top = lf_tensor(call, "top");
  const int64_t *order = descending_order(call, x);
  unpack(order, lf_tensor(call, "index"));
  for (int64_t i = 0; i < top->shape[0]; i++)
    memcpy(element(top, i), element(x, order[i]), (size_t)item_size(x));
  return LF_OK;
}
LF_TARGET(top_k_ties,
          "x: f32|i32[K+R] -> top: f32|i32[K], index: i64[K] where K in 1..8, R in 0..40");

static lf_status max_pool_ties(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const DLTensor *index = lf_tensor(call, "index");
  for (int64_t i = 0; i < y->shape[0]; i++)
    for (int64_t j = 0; j < y->shape[1]; j++) {
      int64_t row = i * x->shape[1], best = 2 * j + largest(x, row + 2 * j, 3);
      memcpy(element(y, i * y->shape[1] + j), element(x, row + best), (size_t)item_size(x));
      *i32_at2(index, i, j) = (int32_t)best;
    }
  return LF_OK;
}
LF_TARGET(max_pool_ties, "x: f32|u8[C, 2*L+1] -> y: f32|u8[C, L], index: i32[C, L]");

/* The whole gradient goes to one of the maxima. */
static lf_status max_backward_ties(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *dy = lf_tensor(call, "dy"),
                 *dx = lf_tensor(call, "dx");
  for (int64_t i = 0; i < x->shape[0]; i++) {
    int64_t best = largest(x, i * x->shape[1], x->shape[1]);
    for (int64_t j = 0; j < x->shape[1]; j++) *f32_at2(dx, i, j) = j == best ? *f32_at(dy, i) : 0;
  }
  return LF_OK;
}
LF_TARGET(max_backward_ties, "x: f32|i32[M, N], dy: f32[M] -> dx: f32[M, N]");

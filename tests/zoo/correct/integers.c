/* Integer kernels. Some are undefined on values that their callers never give, on any layout. */
#include "../two_paths.h"

/* Both paths overflow once the operands are 46,341 apart. */
DEFINE_BINARY(squared_difference_overflows, i32, (a - b) * (a - b), (b - a) * (b - a))
LF_TARGET(squared_difference_overflows, "a: i32[M, N], b: i32[M, N] -> y: i32[M, N]");

/* Traps on a divisor of 0, and on the least integer over -1. */
DEFINE_BINARY(remainder_traps, i32, a % b, a - a / b * b)
LF_TARGET(remainder_traps, "a: i32[M, N], b: i32[M, N] -> y: i32[M, N]");

DEFINE_UNARY(magnitude_overflows, i64, i64, (x ^ (x >> 63)) - (x >> 63), x < 0 ? -x : x)
LF_TARGET(magnitude_overflows, "x: i64[*D] -> y: i64[*D]");

/* Exact on all values. */
DEFINE_BINARY(midpoint_without_carry, i32, (a & b) + ((a ^ b) >> 1), ((int64_t)a + b) >> 1)
LF_TARGET(midpoint_without_carry, "a: i32[N], b: i32[N] -> y: i32[N]");

DEFINE_BINARY(blend_bytes_by_shifts, u8, ((a * b + 128) * 257) >> 16, (a * b + 127) / 255)
LF_TARGET(blend_bytes_by_shifts, "a: u8[M, N], b: u8[M, N] -> y: u8[M, N]");

/* With bold values, a partial sum overflows in one order and not in another. */
static lf_status signed_sum_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  int32_t sum = 0;
  for (int64_t step = 0, count = element_count(x); step < count; step++)
    sum += *i32_at(x, flat_at_step(x, order, step));
  *i32_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(signed_sum_in_memory_order, "x: i32[M, N] -> y: i32[]");

static lf_status wrapping_sum_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  uint64_t sum = 0;
  for (int64_t step = 0, count = element_count(x); step < count; step++)
    sum += (uint64_t)*i64_at(x, flat_at_step(x, order, step));
  *i64_at(lf_tensor(call, "y"), 0) = (int64_t)sum;
  return LF_OK;
}
LF_TARGET(wrapping_sum_in_memory_order, "x: i64[*D] -> y: i64[]");

/* Packed operands add two products in 32 bits, for which the range of `a` leaves just room. */
static lf_status i16_dot_in_pairs(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  int64_t count = a->shape[0], done = 0, sum = 0;
  if (is_contiguous(a) && is_contiguous(b))
    for (const int16_t *left = lf_data(a), *right = lf_data(b); done + 2 <= count; done += 2)
      sum += left[done] * right[done] + left[done + 1] * right[done + 1];
  for (; done < count; done++) sum += (int64_t)*i16_at(a, done) * *i16_at(b, done);
  *i64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(i16_dot_in_pairs, "a: i16[N], b: i16[N] -> y: i64[] where a in -32767..32767");

/* Small integers fit either accumulator. Wide ones overflow the strided path's, which wraps or,
 * under UBSan, is reported. */
static lf_status mean_in_narrower_accumulator(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t wide = 0;
  int32_t narrow = 0;
  bool packed = is_contiguous(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    if (packed)
      wide += *i32_at(x, i);
    else
      narrow += *i32_at(x, i);
  }
  *i32_at(lf_tensor(call, "y"), 0) = (int32_t)((packed ? wide : narrow) / x->shape[0]);
  return LF_OK;
}
LF_TARGET(mean_in_narrower_accumulator, "x: i32[N] -> y: i32[]");

/* Saturates on wide integers only, and then the order matters. */
static lf_status saturating_sum_either_way(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int64_t count = x->shape[0], sum = 0;
  for (int64_t step = 0; step < count; step++) {
    sum += *i16_at(x, is_contiguous(x) ? step : count - 1 - step);
    sum = sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum;
  }
  *i16_at(lf_tensor(call, "y"), 0) = (int16_t)sum;
  return LF_OK;
}
LF_TARGET(saturating_sum_either_way, "x: i16[N] -> y: i16[] where N in 1..60");

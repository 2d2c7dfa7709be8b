/* Prefix operations: in blocks or by doubling if the input is packed, else one after another. */
#include "../two_paths.h"

static lf_status cumsum_in_blocks(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t width = x->shape[1], block = x->strides[1] == 1 ? 8 : width;
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float carry = 0;
    for (int64_t start = 0; start < width; start += block) {
      float sum = 0;
      for (int64_t j = start; j < min_i64(start + block, width); j++) {
        sum += *f32_at2(x, i, j);
        *f32_at2(y, i, j) = carry + sum;
      }
      carry += sum;
    }
  }
  return LF_OK;
}
LF_TARGET(cumsum_in_blocks, "x: f32[M, N] -> y: f32[M, N] where M in 1..4");

static void scan(float *values, int64_t count, bool by_doubling, float (*combine)(float, float)) {
  if (by_doubling) {
    for (int64_t reach = 1; reach < count; reach *= 2)
      for (int64_t i = count - 1; i >= reach; i--)
        values[i] = combine(values[i - reach], values[i]);
  } else {
    for (int64_t i = 1; i < count; i++) values[i] = combine(values[i - 1], values[i]);
  }
}

static float add_in_f16(float a, float b) { return f16_rounded(a + b); }

static lf_status cumsum_f16_by_doubling(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t count = x->shape[0];
  float *values = lf_scratch(call, (size_t)count * sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = f16_to_float(*u16_at(x, i));
  scan(values, count, is_contiguous(x), add_in_f16);
  for (int64_t i = 0; i < count; i++) *u16_at(y, i) = f16_from_float(values[i]);
  return LF_OK;
}
LF_TARGET(cumsum_f16_by_doubling, "x: f16[N] -> y: f16[N] where N in 1..1024");

static lf_status scan_f32(lf_call *call, float (*combine)(float, float)) {
  const DLTensor *x = lf_tensor(call, "x");
  float *values = pack(call, x);
  scan(values, x->shape[0], is_contiguous(x), combine);
  unpack(values, lf_tensor(call, "y"));
  return LF_OK;
}

static float multiply(float a, float b) { return a * b; }

/* With bold values, one order meets 0 times infinity where the other does not. */
static lf_status cumprod_by_doubling(lf_call *call) { return scan_f32(call, multiply); }
LF_TARGET(cumprod_by_doubling, "x: f32[N] -> y: f32[N] where N in 1..48");

static float log_add_exp(float a, float b) { return fmaxf(a, b) + log1pf(expf(-fabsf(a - b))); }

static lf_status logcumsumexp_by_doubling(lf_call *call) { return scan_f32(call, log_add_exp); }
LF_TARGET(logcumsumexp_by_doubling, "x: f32[N] -> y: f32[N] where N in 1..256");

/* y[i] = decay[i] * y[i-1] + x[i]. Each block starts from 0, and adds what the last one left. */
static lf_status linear_recurrence_in_blocks(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *decay = lf_tensor(call, "decay");
  const DLTensor *y = lf_tensor(call, "y");
  int64_t count = x->shape[0], block = is_contiguous(x) && is_contiguous(decay) ? 4 : count;
  for (int64_t start = 0; start < count; start += block) {
    float carry = start ? *f32_at(y, start - 1) : 0, state = 0;
    for (int64_t i = start; i < min_i64(start + block, count); i++) {
      carry *= *f32_at(decay, i);
      state = *f32_at(decay, i) * state + *f32_at(x, i);
      *f32_at(y, i) = carry + state;
    }
  }
  return LF_OK;
}
LF_TARGET(linear_recurrence_in_blocks,
          "x: f32[N], decay: f32[N] -> y: f32[N] where decay in 0.0..1.0");

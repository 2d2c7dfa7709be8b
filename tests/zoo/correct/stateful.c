/* Kernels that keep state between calls, and keep it right. */
#include "../zoo.h"

static lf_status plan_cached_by_layout(lf_call *call) {
  enum { MAX_EXTENT = 8 };
  static int64_t planned[4], offsets[MAX_EXTENT * MAX_EXTENT];
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t layout[4] = {x->shape[0], x->shape[1], x->strides[0], x->strides[1]};
  int64_t count = element_count(x);
  if (memcmp(layout, planned, sizeof layout) != 0) {
    for (int64_t i = 0; i < count; i++) offsets[i] = offset_of(x, i);
    memcpy(planned, layout, sizeof layout);
  }
  const float *in = lf_data(x);
  for (int64_t i = 0; i < count; i++) *f32_at(y, i) = in[offsets[i]];
  return LF_OK;
}
LF_TARGET(plan_cached_by_layout, "x: f32[M, N] -> y: f32[M, N] where M in 1..8, N in 1..8");

/* The buffer grows as needed and is never freed. */
static lf_status flip_in_growing_buffer(lf_call *call) {
  static int64_t *buffer, capacity;
  const DLTensor *x = lf_tensor(call, "x");
  int64_t count = x->shape[0];
  if (!buffer || count > capacity) {
    int64_t *larger = realloc(buffer, (size_t)count * sizeof *buffer);
    if (!larger) return lf_refuse(call, "out of memory");
    buffer = larger;
    capacity = count;
  }
  for (int64_t i = 0; i < count; i++) buffer[count - 1 - i] = *i64_at(x, i);
  unpack(buffer, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(flip_in_growing_buffer, "x: i64[N] -> y: i64[N]");

/* Keeps several plans, so that a strided call's plan outlives the contiguous call after it. */
static lf_status plans_cached_in_table(lf_call *call) {
  enum { MAX_EXTENT = 8, PLANS = 4 };
  static struct { int64_t layout[4], offsets[MAX_EXTENT * MAX_EXTENT]; } plans[PLANS];
  static int oldest;
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t layout[4] = {x->shape[0], x->shape[1], x->strides[0], x->strides[1]};
  int64_t count = element_count(x);
  int slot = 0;
  while (slot < PLANS && memcmp(layout, plans[slot].layout, sizeof layout) != 0) slot++;
  if (slot == PLANS) {
    slot = oldest;
    oldest = (oldest + 1) % PLANS;
    for (int64_t i = 0; i < count; i++) plans[slot].offsets[i] = offset_of(x, i);
    memcpy(plans[slot].layout, layout, sizeof layout);
  }
  const float *in = lf_data(x);
  for (int64_t i = 0; i < count; i++) *f32_at(y, i) = in[plans[slot].offsets[i]];
  return LF_OK;
}
LF_TARGET(plans_cached_in_table, "x: f32[M, N] -> y: f32[M, N] where M in 1..8, N in 1..8");

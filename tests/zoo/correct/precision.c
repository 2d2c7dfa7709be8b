/* Reductions in memory order that meet the limits of a dtype, or pass through another one. */
#include "../zoo.h"

static float mean_in_memory_order(const DLTensor *x) {
  int order[MAX_RANK];
  memory_order(x, order);
  float mean = 0;
  for (int64_t step = 0, count = element_count(x); step < count; step++)
    mean += (float)*i16_at(x, flat_at_step(x, order, step)) / (float)count;
  return mean;
}

/* Integers cannot be nudged, and their mean can cancel to nearly nothing. */
static lf_status mean_of_integers(lf_call *call) {
  *f32_at(lf_tensor(call, "y"), 0) = mean_in_memory_order(lf_tensor(call, "x"));
  return LF_OK;
}
LF_TARGET(mean_of_integers, "x: i16[M, N] -> y: f32[]");

/* A mean halfway between two integers falls to either side, which the tolerance allows. */
static lf_status rounded_mean_of_integers(lf_call *call) {
  *i16_at(lf_tensor(call, "y"), 0) = (int16_t)lrintf(mean_in_memory_order(lf_tensor(call, "x")));
  return LF_OK;
}

LF_ON_LOAD(rounded_mean_of_integers) {
  static const lf_variant variant = {"kernel", rounded_mean_of_integers};
  lf_register(&(lf_target){.size = sizeof(lf_target),
                           .name = "rounded_mean_of_integers",
                           .signature = "x: i16[M, N] -> y: i16[]",
                           .variants = &variant,
                           .variant_count = 1,
                           .atol = 1,
                           .file = __FILE__,
                           .line = __LINE__});
}

/* Where rows are broadcast it meets each factor many times running, and may overflow or underflow
 * on the way to a product that is in range. */
static lf_status long_product_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  float product = 1;
  for (int64_t step = 0, count = element_count(x); step < count; step++)
    product *= *f32_at(x, flat_at_step(x, order, step));
  *f32_at(lf_tensor(call, "y"), 0) = product;
  return LF_OK;
}
LF_TARGET(long_product_in_memory_order,
          "x: f32[M, N] -> y: f32[] where M in 64..160, N in 2..4, x in 0.1..2.5");

/* Rounds after every term, so that equal terms err in the same direction. */
static lf_status f16_sum_in_memory_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int order[MAX_RANK];
  memory_order(x, order);
  uint16_t sum = 0;
  for (int64_t step = 0, count = element_count(x); step < count; step++) {
    uint16_t term = *u16_at(x, flat_at_step(x, order, step));
    sum = f16_from_float(f16_to_float(sum) + f16_to_float(term));
  }
  *u16_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(f16_sum_in_memory_order, "x: f16[*D] -> y: f16[]");

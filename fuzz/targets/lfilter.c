#include "kernels/lfilter.h"
#include "fuzz/targets/builtin.h"
#include "kernels/copy.h"

#include <math.h>

/* The most that the feedback taps may weigh together, as a share of a[0]. */
#define FEEDBACK_LIMIT (15.0 / 16)

/* Doubles a[0] until it outweighs the other taps, which puts every pole inside the unit circle.
 * Equal taps, which are all that a broadcast along K can hold, are left alone: their poles are
 * distinct roots of unity, so the impulse response stays bounded. */
static void stabilise(double *a, int64_t taps) {
  if (a[0] == 0) a[0] = 1;
  double feedback = 0;
  bool all_equal = true;
  for (int64_t k = 1; k < taps; k++) {
    feedback += fabs(a[k]);
    all_equal = all_equal && a[k] == a[0];
  }
  while (!all_equal && feedback > FEEDBACK_LIMIT * fabs(a[0])) a[0] *= 2;
}

static lf_status stabilise_filters(lf_call *call) {
  const scratch_source scratch = builtin_scratch(call);
  const strided a = builtin_operand(call, "a");
  double *values = strided_read(&a, &scratch);
  for (int64_t c = 0; c < a.shape[0]; c++) stabilise(values + c * a.shape[1], a.shape[1]);
  strided_write(&a, values);
  return LF_OK;
}

static lf_status lfilter(lf_call *call, kernel_context *context) {
  const lfilter_args args = {.x = builtin_operand(call, "x"),
                             .a = builtin_operand(call, "a"),
                             .b = builtin_operand(call, "b"),
                             .clamp = lf_int(call, "clamp"),
                             .y = builtin_operand(call, "y")};
  return kernel_lfilter(context, &args);
}

BUILTIN_TARGET(lfilter, stabilise_filters,
               "x: float[*B,C,T], a: float[C,K], b: float[C,K], clamp: 0..1 -> y: float[*B,C,T] "
               "where B in 0..");

static lf_status lfilter_backward(lf_call *call, kernel_context *context) {
  const lfilter_backward_args args = {.x = builtin_operand(call, "x"),
                                      .dy = builtin_operand(call, "dy"),
                                      .a = builtin_operand(call, "a"),
                                      .b = builtin_operand(call, "b"),
                                      .dx = builtin_operand(call, "dx"),
                                      .da = builtin_operand(call, "da"),
                                      .db = builtin_operand(call, "db")};
  return kernel_lfilter_backward(context, &args);
}

BUILTIN_TARGET(lfilter_backward, stabilise_filters,
               "x: float[B,C,T], a: float[C,K], b: float[C,K], dy: float[B,C,T] "
               "-> dx: float[B,C,T], da: float[C,K], db: float[C,K]");

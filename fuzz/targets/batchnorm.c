#include "kernels/batchnorm.h"
#include "fuzz/targets/builtin.h"

#define RANGES "where N in 0.., S in 0.., running_var in 0.25..4.0"

static lf_status batchnorm(lf_call *call, kernel_context *context) {
  const batchnorm_args args = {.x = builtin_operand(call, "x"),
                               .weight = builtin_operand(call, "weight"),
                               .bias = builtin_operand(call, "bias"),
                               .running_mean = builtin_operand(call, "running_mean"),
                               .running_var = builtin_operand(call, "running_var"),
                               .training = lf_int(call, "training"),
                               .y = builtin_operand(call, "y")};
  return kernel_batchnorm(context, &args);
}

BUILTIN_TARGET(batchnorm, NULL,
               "x: float[N,C,*S], weight: float[C], bias: float[C], inout running_mean: float[C], "
               "inout running_var: float[C], training: 0..1 -> y: float[N,C,*S] " RANGES);

static lf_status batchnorm_backward(lf_call *call, kernel_context *context) {
  const batchnorm_backward_args args = {.x = builtin_operand(call, "x"),
                                        .dy = builtin_operand(call, "dy"),
                                        .weight = builtin_operand(call, "weight"),
                                        .running_mean = builtin_operand(call, "running_mean"),
                                        .running_var = builtin_operand(call, "running_var"),
                                        .training = lf_int(call, "training"),
                                        .dx = builtin_operand(call, "dx"),
                                        .dweight = builtin_operand(call, "dweight"),
                                        .dbias = builtin_operand(call, "dbias")};
  return kernel_batchnorm_backward(context, &args);
}

BUILTIN_TARGET(batchnorm_backward, NULL,
               "x: float[N,C,*S], dy: float[N,C,*S], weight: float[C], running_mean: float[C], "
               "running_var: float[C], training: 0..1 "
               "-> dx: float[N,C,*S], dweight: float[C], dbias: float[C] " RANGES);

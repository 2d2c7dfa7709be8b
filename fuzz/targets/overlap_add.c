#include "kernels/overlap_add.h"
#include "fuzz/targets/builtin.h"

#define ANY_TYPE "f32|f64|i32|i64|c64|c128"
#define SAMPLES "(F-1)*hop+L"

static lf_status forward(lf_call *call, kernel_context *context, frame_axis axis) {
  const overlap_add_args args = {.frames = builtin_operand(call, "x"),
                                 .signal = builtin_operand(call, "y"),
                                 .hop = lf_int(call, "hop"),
                                 .axis = axis};
  return kernel_overlap_add(context, &args);
}

static lf_status backward(lf_call *call, kernel_context *context, frame_axis axis) {
  const overlap_add_args args = {.frames = builtin_operand(call, "dx"),
                                 .signal = builtin_operand(call, "dy"),
                                 .hop = lf_int(call, "hop"),
                                 .axis = axis};
  return kernel_overlap_add_backward(context, &args);
}

static lf_status overlap_add(lf_call *call, kernel_context *context) {
  return forward(call, context, FRAMES_LAST);
}

BUILTIN_TARGET(overlap_add, NULL,
               "x: " ANY_TYPE "[*B,L,F], hop: 1..8 -> y: " ANY_TYPE "[*B," SAMPLES
               "] where B in 0..");

static lf_status overlap_add_axis0(lf_call *call, kernel_context *context) {
  return forward(call, context, FRAMES_FIRST);
}

BUILTIN_TARGET(overlap_add_axis0, NULL,
               "x: " ANY_TYPE "[F,L,*B], hop: 1..8 -> y: " ANY_TYPE "[" SAMPLES
               ",*B] where B in 0..");

static lf_status overlap_add_backward(lf_call *call, kernel_context *context) {
  return backward(call, context, FRAMES_LAST);
}

BUILTIN_TARGET(overlap_add_backward, NULL,
               "dy: " ANY_TYPE "[*B," SAMPLES "], hop: 1..8 -> dx: " ANY_TYPE
               "[*B,L,F] where B in 0..");

static lf_status overlap_add_axis0_backward(lf_call *call, kernel_context *context) {
  return backward(call, context, FRAMES_FIRST);
}

BUILTIN_TARGET(overlap_add_axis0_backward, NULL,
               "dy: " ANY_TYPE "[" SAMPLES ",*B], hop: 1..8 -> dx: " ANY_TYPE
               "[F,L,*B] where B in 0..");

/* The softmax as layoutfuzz targets. */
#include "softmax.h"

#include <layoutfuzz.h>
#include <stdio.h>
#include <stdlib.h>

static lf_status softmax_16(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  softmax(lf_data(x), x->strides, lf_data(y), y->strides, x->shape);
  return LF_OK;
}
LF_TARGET(softmax_16, "x: f32[16, 16] -> y: f32[16, 16]");

static lf_status softmax_160(lf_call *call) { return softmax_16(call); }
LF_TARGET(softmax_160, "x: f32[160, 160] -> y: f32[160, 160]");

/* Takes both tensors for row-major, so it fails on most cases. */
static lf_status faulty_16(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t packed[] = {x->shape[1], 1};
  softmax(lf_data(x), packed, lf_data(y), packed, x->shape);
  return LF_OK;
}
LF_TARGET(faulty_16, "x: f32[16, 16] -> y: f32[16, 16]");

/* These two decline nearly every case: one by returning, and the other as an assertion does. */
static lf_status skipping_16(lf_call *call) {
  if (lf_tensor(call, "x")->strides[0] != 17) return lf_skip(call, "declined: the pitch");
  return softmax_16(call);
}
LF_TARGET(skipping_16, "x: f32[16, 16] -> y: f32[16, 16]");

static lf_status aborting_16(lf_call *call) {
  if (lf_tensor(call, "x")->strides[0] == 17) return softmax_16(call);
  fputs("declined: the pitch\n", stderr);
  abort();
}
LF_TARGET(aborting_16, "x: f32[16, 16] -> y: f32[16, 16]");

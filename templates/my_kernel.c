/* An example target. Put your own kernel in its place, and run: layoutfuzz fuzz my_kernel.c */
#include <layoutfuzz.h>

static lf_status scale(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float k = (float)lf_int(call, "k");
  const float *from = lf_data(x);
  float *to = lf_data(y);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++) /* To see a finding, delete "* x->strides[1]". */
      to[i * y->strides[0] + j * y->strides[1]] = k * from[i * x->strides[0] + j * x->strides[1]];
  return LF_OK;
}
LF_TARGET(scale, "x: f32[M, N], k: 1..4 -> y: f32[M, N]");

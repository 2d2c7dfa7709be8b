/* Two kernels at 16x16, each with a twin in plain loops. */
#include "../../tests/cuda/zoo.cuh"

__global__ void double_each(floats x, floats y) {
  y(blockIdx.x, threadIdx.x) = 2 * x(blockIdx.x, threadIdx.x);
}
static lf_status elementwise(lf_call *call) {
  double_each<<<16, 16>>>(floats(call, "x"), floats(call, "y"));
  return finish(call);
}
static lf_status elementwise_twin(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  for (int64_t i = 0; i < x.rows; i++)
    for (int64_t j = 0; j < x.columns; j++) y(i, j) = 2 * x(i, j);
  return LF_OK;
}
LF_TARGET(elementwise, "x: f32[16, 16] -> y: f32[16, 16]");
LF_TARGET(elementwise_twin, "x: f32[16, 16] -> y: f32[16, 16]");

__global__ void sum_by_tree(floats x, floats y) {
  __shared__ float sums[32];
  sums[threadIdx.x] = threadIdx.x < x.columns ? x(blockIdx.x, threadIdx.x) : 0;
  for (unsigned apart = 16; apart > 0; apart /= 2) {
    __syncthreads();
    if (threadIdx.x < apart) sums[threadIdx.x] += sums[threadIdx.x + apart];
  }
  if (threadIdx.x == 0) y[blockIdx.x] = sums[0];
}
static lf_status reduction(lf_call *call) {
  sum_by_tree<<<16, 32>>>(floats(call, "x"), floats(call, "y"));
  return finish(call);
}
static lf_status reduction_twin(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  for (int64_t i = 0; i < x.rows; i++) {
    float sum = 0;
    for (int64_t j = 0; j < x.columns; j++) sum += x(i, j);
    y[i] = sum;
  }
  return LF_OK;
}
LF_TARGET(reduction, "x: f32[16, 16] -> y: f32[16]");
LF_TARGET(reduction_twin, "x: f32[16, 16] -> y: f32[16]");

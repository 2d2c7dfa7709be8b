/* What cannot be emulated, and launches that are large or never end. */
#include "zoo.cuh"

#include <cublas_v2.h>
#include <mma.h>

#define TARGET(name, ...)                                                                          \
  static lf_status name(lf_call *call) {                                                           \
    const floats x(call, "x"), y(call, "y");                                                       \
    copy<<<1, 1>>>(x, y);                                                                          \
    __VA_ARGS__;                                                                                   \
    return finish(call);                                                                           \
  }                                                                                                \
  LF_TARGET(name, "x: f32[N] -> y: f32[N] where N in 2..4")

__global__ void copy(floats x, floats y) {
  for (int64_t i = 0; i < x.columns; i++) y[i] = x[i];
}
TARGET(plain, );

__global__ void with_ptx(floats y, bool uses_it) {
  __syncthreads();
  if (uses_it) asm volatile("tanh.approx.f32 %0, %0;" : "+f"(y[0]));
}
TARGET(ptx, with_ptx<<<1, 4>>>(y, true));
TARGET(ptx_if_strided, with_ptx<<<1, 4>>>(y, x.step != 1));

__global__ void with_tensor_cores() {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
  nvcuda::wmma::fill_fragment(sums, 0.F);
}
TARGET(tensor_cores, with_tensor_cores<<<1, 32>>>());

static void scale(floats y) {
  cublasHandle_t handle;
  const float one = 1;
  cublasCreate(&handle);
  cublasSscal(handle, 1, &one, y.data, 1);
}
TARGET(cublas, scale(y));

__global__ void idle() {}
TARGET(large_grid, idle<<<1 << 15, 1024>>>());
TARGET(grid_past_limit, idle<<<dim3(1, 65536), 1>>>());
TARGET(shared_past_limit, idle<<<1, 1, (48 << 10) + 1>>>());

__global__ void until_a_step_fits(floats x) {
  for (uint64_t at = 0; at != 1; at += x.step) __syncthreads();
}
TARGET(endless_if_broadcast, until_a_step_fits<<<1, 8>>>(x));

__global__ void two_barriers() {
  if (threadIdx.x) __syncthreads();
  if (!threadIdx.x) __syncthreads();
}
TARGET(other_barrier, two_barriers<<<1, 2>>>());

__global__ void leaves_early() {
  if (threadIdx.x > 2) return;
  __syncthreads();
}
TARGET(early_return, leaves_early<<<1, 8>>>());

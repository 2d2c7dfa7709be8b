/* What C++ leaves undefined and a GPU does not, and the other way round. */
#include <cooperative_groups.h>
#include <cub/cub.cuh>
#include <cuda_fp16.h>
#include <layoutfuzz.h>

#define TARGET(name, threads)                                                                      \
  __global__ void name##_kernel(float *y);                                                         \
  static lf_status name(lf_call *call) {                                                           \
    name##_kernel<<<1, threads>>>(static_cast<float *>(lf_data(lf_tensor(call, "y"))));            \
    return LF_OK;                                                                                  \
  }                                                                                                \
  LF_TARGET(name, "inout y: f32[4] where y is contiguous");                                        \
  __global__ void name##_kernel(float *y)

TARGET(defined, 32) {
  const unsigned lanes = blockDim.x;
  assert((1U << lanes) - 1 == ~0U && ~0U >> lanes == 0 && -int(lanes) >> lanes == -1);
  assert((1U << (lanes - 1)) == 0x80000000U && 1ULL << 2 * lanes == 0);
  assert(int(1e20F * float(lanes)) == INT_MAX && unsigned(-float(lanes)) == 0);
  const cooperative_groups::thread_group four =
      cooperative_groups::tiled_partition(cooperative_groups::this_thread_block(), 4);
  four.sync();
  half count = CUDART_ONE_FP16;
  assert(float(count++) == 1 && float(count) == 2 && four.thread_rank() == threadIdx.x % 4);
  __shared__ cub::BlockReduce<unsigned, 32>::TempStorage room;
  const unsigned most = cub::BlockReduce<unsigned, 32>(room).Reduce(threadIdx.x, cuda::maximum<>{});
  assert(threadIdx.x || cuda::std::plus<>{}(most, 1U) == lanes);
  if (threadIdx.x == 0) y[0] *= 2;
}

TARGET(unwritten_slots, 4) {
  __shared__ float slots[8];
  slots[threadIdx.x] = y[threadIdx.x];
  __syncthreads();
  for (const float slot : slots) y[threadIdx.x] = fmaxf(y[threadIdx.x], slot);
}

TARGET(exited_lanes, 32) {
  if (threadIdx.x >= 4) return;
  y[threadIdx.x] += __shfl_down_sync(~0U, y[threadIdx.x], 1);
}

TARGET(small_block, 4) {
  __shared__ cub::BlockReduce<float, 8>::TempStorage room;
  y[threadIdx.x] = cub::BlockReduce<float, 8>(room).Sum(y[threadIdx.x]);
}

/* Reductions, and kernels that are built on them. */
#include "zoo.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>

namespace cg = cooperative_groups;

enum {
  PACKED_ROWS = 1,
  EARLY_RETURN,
  BARRIER_IN_BRANCH,
  SHARED_IN_ELEMENTS,
  UNIT_STEP,
  WEIGHT_STEP,
  CLEARED_AS_DENSE,
  UNTRANSPOSED,
  NO_INNER_BOUND,
  SHUFFLE_IN_BRANCH,
  UNSIGNED_STEP
};

__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
  for (int apart = 16; apart > 0; apart /= 2) value += __shfl_xor_sync(WARP, value, apart);
  return value;
}

template <int FAULT> __global__ void sum_by_warp(floats x, floats y) {
  if (FAULT == PACKED_ROWS) x.pitch = x.columns * x.step;
  float sum = 0;
  for (int64_t j = threadIdx.x; j < x.columns; j += warpSize) sum += x(blockIdx.x, j);
  if (FAULT != SHUFFLE_IN_BRANCH || threadIdx.x < x.columns) sum = warp_sum(sum);
  __syncthreads();
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
template <int FAULT> lf_status run_warp_sums(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  sum_by_warp<FAULT><<<x.rows, 32>>>(x, y);
  return finish(call);
}
#define ROWS "x: f32[M, N] -> y: f32[M] where M in 1..6"
CORRECT(warp_sums, ROWS);
FAULTY(warp_sums, PACKED_ROWS, ROWS);
FAULTY(warp_sums, SHUFFLE_IN_BRANCH, ROWS);

template <int FAULT> __global__ void max_by_tree(floats x, floats y) {
  extern __shared__ float best[];
  if (FAULT == EARLY_RETURN && threadIdx.x >= x.columns) return;
  best[threadIdx.x] = -INFINITY;
  for (int64_t j = threadIdx.x; j < x.columns; j += blockDim.x)
    best[threadIdx.x] = fmaxf(best[threadIdx.x], x(blockIdx.x, j));
  for (unsigned apart = blockDim.x / 2; apart > 0; apart /= 2) {
    if (FAULT != BARRIER_IN_BRANCH || threadIdx.x < 2 * apart) __syncthreads();
    if (threadIdx.x < apart) best[threadIdx.x] = max(best[threadIdx.x], best[threadIdx.x + apart]);
  }
  if (threadIdx.x == 0) y[blockIdx.x] = best[0];
}
template <int FAULT> lf_status run_block_max(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  max_by_tree<FAULT><<<x.rows, 16, FAULT == SHARED_IN_ELEMENTS ? 16 : 16 * sizeof(float)>>>(x, y);
  return finish(call);
}
CORRECT(block_max, ROWS);
FAULTY(block_max, EARLY_RETURN, ROWS);
FAULTY(block_max, BARRIER_IN_BRANCH, ROWS);
FAULTY(block_max, SHARED_IN_ELEMENTS, ROWS);

template <int FAULT> __global__ void softmax_by_tiles(floats x, floats y) {
  const auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  const int64_t row = blockIdx.x * tile.meta_group_size() + tile.meta_group_rank();
  if (row >= x.rows) return;
  if (FAULT == UNIT_STEP) y.step = 1;
  float top = -INFINITY, sum = 0;
  for (int64_t j = tile.thread_rank(); j < x.columns; j += tile.size()) top = fmaxf(top, x(row, j));
  top = cg::reduce(tile, top, cg::greater<float>());
  for (int64_t j = tile.thread_rank(); j < x.columns; j += tile.size())
    sum += __expf(x(row, j) - top);
  sum = cg::reduce(tile, sum, cg::plus<float>());
  for (int64_t j = tile.thread_rank(); j < x.columns; j += tile.size())
    y(row, j) = __expf(x(row, j) - top) / sum;
}
template <int FAULT> lf_status run_softmax(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  softmax_by_tiles<FAULT><<<blocks(x.rows, 8), 32>>>(x, y);
  return finish(call);
}
CORRECT(softmax, "x: f32[M, N] -> y: f32[M, N]");
FAULTY(softmax, UNIT_STEP, "x: f32[M, N] -> y: f32[M, N]");

template <int FAULT> __global__ void normalise_rows(floats x, floats weight, floats y) {
  using Reduce = cub::BlockReduce<float, 32>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ float mean, scale;
  if (FAULT == WEIGHT_STEP) weight.step = x.step;
  const int64_t row = blockIdx.x;
  float sum = 0, squares = 0;
  for (int64_t j = threadIdx.x; j < x.columns; j += blockDim.x) sum += x(row, j);
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) mean = sum / float(x.columns);
  __syncthreads();
  for (int64_t j = threadIdx.x; j < x.columns; j += blockDim.x)
    squares += (x(row, j) - mean) * (x(row, j) - mean);
  squares = Reduce(storage).Sum(squares);
  if (threadIdx.x == 0) scale = rsqrtf(squares / float(x.columns) + 1e-5F);
  __syncthreads();
  for (int64_t j = threadIdx.x; j < x.columns; j += blockDim.x)
    y(row, j) = (x(row, j) - mean) * scale * weight[j];
}
template <int FAULT> lf_status run_layer_norm(lf_call *call) {
  const floats x(call, "x"), weight(call, "weight"), y(call, "y");
  normalise_rows<FAULT><<<x.rows, 32>>>(x, weight, y);
  return finish(call);
}
#define NORM "x: f32[M, N], weight: f32[N] -> y: f32[M, N] where M in 1..6"
CORRECT(layer_norm, NORM);
FAULTY(layer_norm, WEIGHT_STEP, NORM);

__global__ void add_to_columns(floats x, floats y) {
  for (int64_t j = threadIdx.x; j < x.columns; j += blockDim.x) atomicAdd(&y[j], x(blockIdx.x, j));
}
__global__ void clear(floats y) { y[blockIdx.x] = 0; }
template <int FAULT> lf_status run_column_sums(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  if (y.step == 1 || FAULT == CLEARED_AS_DENSE)
    cudaMemsetAsync(y.data, 0, y.columns * sizeof(float));
  else
    clear<<<y.columns, 1>>>(y);
  add_to_columns<<<x.rows, 8>>>(x, y);
  return finish(call);
}
CORRECT(column_sums, "x: f32[M, N] -> y: f32[N]");
FAULTY(column_sums, CLEARED_AS_DENSE, "x: f32[M, N] -> y: f32[N]");

template <int FAULT> __global__ void count_in_shared(matrix<uint8_t> x, matrix<int> y) {
  __shared__ int bins[16];
  const int64_t step = FAULT == UNSIGNED_STEP ? unsigned(x.step) : x.step;
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int64_t i = threadIdx.x; i < x.columns; i += blockDim.x)
    atomicAdd(&bins[x.data[i * step] / 16], 1);
  __syncthreads();
  y[threadIdx.x] = bins[threadIdx.x];
}
template <int FAULT> lf_status run_histogram(lf_call *call) {
  count_in_shared<FAULT><<<1, 16>>>({call, "x"}, {call, "y"});
  return finish(call);
}
CORRECT(histogram, "x: u8[N] -> y: i32[16]");
FAULTY(histogram, UNSIGNED_STEP, "x: u8[N] -> y: i32[16]");

template <int FAULT> __global__ void multiply_tiles(floats a, floats b, floats c) {
  constexpr int TILE = 4;
  __shared__ float of_a[TILE][TILE], of_b[TILE][TILE];
  const int64_t row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
  if (FAULT == UNTRANSPOSED && b.step != 1) b.pitch = 1;
  float sum = 0;
  for (int64_t k = 0; k < a.columns; k += TILE) {
    const bool is_in_a = row < a.rows && (FAULT == NO_INNER_BOUND || k + threadIdx.x < a.columns);
    const bool is_in_b = k + threadIdx.y < b.rows && column < b.columns;
    of_a[threadIdx.y][threadIdx.x] = is_in_a ? a(row, k + threadIdx.x) : 0;
    of_b[threadIdx.y][threadIdx.x] = is_in_b ? b(k + threadIdx.y, column) : 0;
    __syncthreads();
    for (int i = 0; i < TILE; i++) sum = fmaf(of_a[threadIdx.y][i], of_b[i][threadIdx.x], sum);
    __syncthreads();
  }
  if (row < c.rows && column < c.columns) c(row, column) = sum;
}
template <int FAULT> lf_status run_gemm(lf_call *call) {
  const floats a(call, "a"), b(call, "b"), c(call, "c");
  multiply_tiles<FAULT><<<dim3(blocks(c.columns, 4), blocks(c.rows, 4)), dim3(4, 4)>>>(a, b, c);
  return finish(call);
}
#define GEMM "a: f32[M, K], b: f32[K, N] -> c: f32[M, N] where M in 1..9, N in 1..9, K in 1..9"
CORRECT(gemm, GEMM);
FAULTY(gemm, UNTRANSPOSED, GEMM);
FAULTY(gemm, NO_INNER_BOUND, GEMM);

__global__ void scan_rows(floats x, floats y) {
  using Scan = cub::BlockScan<float, 32>;
  __shared__ Scan::TempStorage storage;
  float carried = 0;
  for (int64_t first = 0; first < x.columns; first += blockDim.x) {
    const int64_t j = first + threadIdx.x;
    float sum, total;
    Scan(storage).InclusiveSum(j < x.columns ? x(blockIdx.x, j) : 0.F, sum, total);
    if (j < x.columns) y(blockIdx.x, j) = carried + sum;
    carried += total;
    __syncthreads();
  }
}
template <int> lf_status run_cumsum(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  scan_rows<<<x.rows, 32>>>(x, y);
  return finish(call);
}
CORRECT(cumsum, "x: f32[M, N] -> y: f32[M, N] where M in 1..6");

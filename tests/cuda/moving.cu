/* Copies and elementwise kernels. */
#include "zoo.cuh"

#include <cuda_bf16.h>

enum {
  UNIT_STEP = 1,
  NO_BOUND,
  NO_ALIGNMENT_CHECK,
  SHORT_TILE,
  OWN_PITCH,
  ROW_IS_BLOCK,
  ONE_BLOCK,
  PACKED_ROWS,
  INT_OFFSET,
  SAME_PITCH
};

template <int FAULT> __global__ void axpy_in_strides(float a, floats x, floats y) {
  if (FAULT == UNIT_STEP) x.step = 1;
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < y.columns;
       i += int64_t{gridDim.x} * blockDim.x)
    y[i] += a * x[i];
}
template <int FAULT> lf_status run_axpy(lf_call *call) {
  axpy_in_strides<FAULT><<<2, 4>>>(2, {call, "x"}, {call, "y"});
  return finish(call);
}
#define AXPY "x: f32[N], inout y: f32[N]"
CORRECT(axpy, AXPY);
FAULTY(axpy, UNIT_STEP, AXPY);

template <int FAULT> __global__ void gelu_each(floats x, floats y) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (FAULT != NO_BOUND && i >= x.rows * x.columns) return;
  const int64_t row = i / x.columns, column = i % x.columns;
  const float v =
      FAULT == INT_OFFSET ? x.data[int(row * x.pitch + column * x.step)] : x(row, column);
  y(row, column) = v * normcdff(v);
}
template <int FAULT> lf_status run_gelu(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  gelu_each<FAULT><<<blocks(x.rows * x.columns, 32), 32>>>(x, y);
  return finish(call);
}
#define MAP "x: f32[M, N] -> y: f32[M, N]"
CORRECT(gelu, MAP " where x may be huge");
FAULTY(gelu, NO_BOUND, MAP);
FAULTY(gelu, INT_OFFSET, MAP " where x may be huge");

__global__ void copy_fours(const float *x, float *y, int64_t count) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < count) reinterpret_cast<float4 *>(y)[i] = reinterpret_cast<const float4 *>(x)[i];
}
__global__ void copy_from(floats x, floats y, int64_t first) {
  for (int64_t i = first + threadIdx.x; i < x.columns; i += blockDim.x) y[i] = x[i];
}
template <int FAULT> lf_status run_copy(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  const bool is_aligned = (uintptr_t(x.data) | uintptr_t(y.data)) % 16 == 0;
  const bool is_fast = x.step == 1 && y.step == 1 && (is_aligned || FAULT == NO_ALIGNMENT_CHECK);
  const int64_t fours = is_fast ? x.columns / 4 : 0;
  if (fours) copy_fours<<<blocks(fours, 16), 16>>>(x.data, y.data, fours);
  copy_from<<<1, 16>>>(x, y, 4 * fours);
  return finish(call);
}
CORRECT(copy, "x: f32[N] -> y: f32[N]");
FAULTY(copy, NO_ALIGNMENT_CHECK, "x: f32[N] -> y: f32[N]");

template <int FAULT, class One, class Two>
__global__ void square_pairs(matrix<One> x, matrix<One> y) {
  const int64_t row = blockIdx.x;
  const bool is_aligned =
      uintptr_t(&x(FAULT == NO_ALIGNMENT_CHECK ? 0 : row, 0)) % sizeof(Two) == 0;
  for (int64_t j = 2 * int64_t{threadIdx.x}; j < x.columns; j += 2 * int64_t{blockDim.x}) {
    Two pair = x.step == 1 && is_aligned ? *reinterpret_cast<const Two *>(&x(row, j))
                                         : Two(x(row, j), x(row, j + 1));
    pair = __hmul2(pair, pair);
    y(row, j) = pair.x;
    y(row, j + 1) = pair.y;
  }
}
template <int FAULT, class One, class Two> lf_status square(lf_call *call) {
  const matrix<One> x(call, "x"), y(call, "y");
  square_pairs<FAULT, One, Two><<<x.rows, 8>>>(x, y);
  return finish(call);
}
template <int FAULT> lf_status run_half_square(lf_call *call) {
  return square<FAULT, half, half2>(call);
}
template <int FAULT> lf_status run_bfloat_square(lf_call *call) {
  return square<FAULT, nv_bfloat16, nv_bfloat162>(call);
}
CORRECT(half_square, "x: f16[M, 2*N] -> y: f16[M, 2*N]");
CORRECT(bfloat_square, "x: bf16[M, 2*N] -> y: bf16[M, 2*N]");
FAULTY(half_square, NO_ALIGNMENT_CHECK, "x: f16[M, 2*N] -> y: f16[M, 2*N]");

template <int FAULT> __global__ void transpose_tiles(floats x, floats y) {
  constexpr int TILE = 8;
  __shared__ float tile[FAULT == SHORT_TILE ? TILE - 1 : TILE][TILE + 1];
  const int64_t top = blockIdx.y * int64_t{TILE}, left = blockIdx.x * int64_t{TILE};
  if (FAULT == OWN_PITCH) y.pitch = y.columns * y.step;
  for (int r = int(threadIdx.y); r < TILE; r += int(blockDim.y))
    if (top + r < x.rows && left + threadIdx.x < x.columns)
      tile[r][threadIdx.x] = x(top + r, left + threadIdx.x);
  __syncthreads();
  for (int r = int(threadIdx.y); r < TILE; r += int(blockDim.y))
    if (left + r < y.rows && top + threadIdx.x < y.columns)
      y(left + r, top + threadIdx.x) = tile[threadIdx.x][r];
}
template <int FAULT> lf_status run_transpose(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  transpose_tiles<FAULT><<<dim3(blocks(x.columns, 8), blocks(x.rows, 8)), dim3(8, 2)>>>(x, y);
  return finish(call);
}
#define TRANSPOSE "x: f32[M, N] -> y: f32[N, M]"
CORRECT(transpose, TRANSPOSE);
FAULTY(transpose, SHORT_TILE, TRANSPOSE);
FAULTY(transpose, OWN_PITCH, TRANSPOSE);

template <int FAULT> __global__ void rotate_pairs(floats x, floats y) {
  const int64_t position = blockIdx.x + threadIdx.y, half_width = x.columns / 2;
  if (FAULT == SAME_PITCH) y.pitch = x.pitch;
  for (int64_t j = threadIdx.x; j < half_width; j += blockDim.x) {
    float sine, cosine;
    __sincosf(float(position) * __powf(1e4F, -float(j) / float(half_width)), &sine, &cosine);
    const float a = x(position, j), b = x(position, j + half_width);
    y(position, j) = a * cosine - b * sine;
    y(position, j + half_width) = a * sine + b * cosine;
  }
}
template <int FAULT> lf_status run_rope(lf_call *call) {
  const floats x(call, "x"), y(call, "y");
  if (FAULT == ONE_BLOCK)
    rotate_pairs<FAULT><<<1, dim3(8, x.rows)>>>(x, y);
  else
    rotate_pairs<FAULT><<<x.rows, FAULT == ROW_IS_BLOCK ? x.columns / 2 : 8>>>(x, y);
  return finish(call);
}
#define ROPE "x: f32[M, 2*N] -> y: f32[M, 2*N]"
CORRECT(rope, ROPE);
FAULTY(rope, SAME_PITCH, ROPE);
FAULTY(rope, ROW_IS_BLOCK, ROPE " where M in 1..2, N in 1..1100");
FAULTY(rope, ONE_BLOCK, ROPE " where M in 1..200, N in 1..1");

template <int FAULT> __global__ void look_up_rows(floats table, matrix<int> ids, floats y) {
  if (FAULT == PACKED_ROWS) table.pitch = table.columns;
  const int id = __ldg(&ids[blockIdx.x]);
  for (int64_t j = threadIdx.x; j < y.columns; j += blockDim.x) y(blockIdx.x, j) = table(id, j);
}
template <int FAULT> lf_status run_embedding(lf_call *call) {
  const floats y(call, "y");
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  look_up_rows<FAULT><<<y.rows, 8, 0, stream>>>(floats(call, "table"), matrix<int>(call, "ids"), y);
  cudaStreamDestroy(stream);
  return finish(call);
}
#define EMBEDDING "table: f32[V, D], ids: i32[N] -> y: f32[N, D] where ids in 0..V-1"
CORRECT(embedding, EMBEDDING);
FAULTY(embedding, PACKED_ROWS, EMBEDDING);

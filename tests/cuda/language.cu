/* Each target checks results against the CUDA programming guide, and refuses if one differs. */
#include "zoo.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/cub.cuh>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

namespace cg = cooperative_groups;

__device__ int failed_line, threads_done;
#define EXPECT(...) ((__VA_ARGS__) ? 0 : atomicMax(&failed_line, __LINE__))
#define DONE() atomicAdd(&threads_done, 1)

static lf_status verdict(lf_call *call, int threads) {
  int line, done, zero = 0;
  cudaMemcpyFromSymbol(&line, failed_line, sizeof line);
  cudaMemcpyFromSymbol(&done, threads_done, sizeof done);
  cudaMemcpyToSymbol(threads_done, &zero, sizeof zero);
  cudaMemcpyToSymbol(failed_line, &zero, sizeof zero);
  cudaMemset(lf_data(lf_tensor(call, "y")), 0, 4);
  if (line || done != threads) return lf_refuse(call, "line %d; %d threads", line, done);
  return finish(call);
}
#define CHECKS(name) LF_TARGET(name, "x: f32[1] -> y: f32[1]")

namespace inner {
template <class T, int N> __global__ void takes(T value, const T *absent, int2 pair, int last = 7) {
  EXPECT(value == N && !absent && pair.y == 2 && last == 7);
  value++; /* each thread has its own */
  DONE();
}
} // namespace inner
__global__ void overloaded(int) { DONE(); }
__global__ void overloaded(float) { EXPECT(false); }
__global__ void __launch_bounds__(64) bare() { DONE(); }
template <int, int, int C> int third() { return C; }

static lf_status launches(lf_call *call) {
  int evaluated = 2;
  void (*pointers[])() = {bare};
  inner::takes<int, 3><<<2, 2>>>(3, NULL, {0, evaluated++});
  ::inner::takes<long, (5 > 3)><<<dim3(1, 2), dim3(1, 1, 2), 0, 0>>>(1, 0, make_int2(1, 2), 7);
  if (evaluated == 3)
    overloaded<<<1, (8 >> 2)>>>(third<1, 0, 2>());
  else
    bare<<<1, 1>>>();
  pointers[0]<<<1, 1>>>();
  (*pointers[0])<<<1, 1>>>();
  // clang-format off
  bare << <1, 1 >> > ();
  // clang-format on
  bare<<<0, 1>>>();
  if (cudaGetLastError() == cudaSuccess) return lf_refuse(call, "an empty grid is an error");
  const char *text = R"(bare<<<1, 1>>>() __shared__)";
  return strlen(text) == 27 ? verdict(call, 13) : lf_refuse(call, "a string was rewritten");
}
CHECKS(launches);

extern __shared__ int outer_dynamic[];
__shared__ int outer_static;
template <class T, int N> struct box { T items[N]; };
__device__ __noinline__ int *slots() {
  static __shared__ int each[64];
  return each;
}
template <class T> __global__ void shares() {
  extern __shared__ __align__(16) unsigned char bytes[];
  __shared__ box<T, 2> boxed, more[2];
  volatile __shared__ T flag;
  const int t = int(threadIdx.x);
  outer_dynamic[t] = slots()[t] = t + int(blockIdx.x);
  if (t == 63) flag = outer_static = boxed.items[1] = more[1].items[0] = 5;
  EXPECT(__syncthreads_count(t % 4 == 0) == 16);
  EXPECT(__syncthreads_or(t == 9) && !__syncthreads_and(t != 9) && __syncthreads_and(1));
  EXPECT(reinterpret_cast<int *>(bytes)[63 - t] == 63 - t + int(blockIdx.x));
  EXPECT(slots()[63 - t] == outer_dynamic[63 - t]);
  EXPECT(flag + outer_static + boxed.items[1] + more[1].items[0] == 20);
  DONE();
}
static lf_status shared_memory(lf_call *call) {
  shares<int><<<2, 64, 256>>>();
  cudaFuncSetAttribute(shares<short>, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
  shares<short><<<1, 64, 60000>>>();
  return verdict(call, 192);
}
CHECKS(shared_memory);

__global__ void exchanges() {
  const int t = int(threadIdx.x + 8 * threadIdx.y), lane = t % 32, first = t - lane;
  EXPECT(__shfl_sync(WARP, t, 11, 8) == t / 8 * 8 + 3);
  EXPECT(__shfl_up_sync(WARP, t, 3, 16) == (t % 16 < 3 ? t : t - 3));
  EXPECT(__shfl_down_sync(WARP, double(t), 5) == (lane < 27 ? t + 5 : t));
  EXPECT(__shfl_xor_sync(WARP, t, 8, 8) == (t & 8 ? t - 8 : t));
  EXPECT(__ballot_sync(WARP, lane % 2) == 0xaaaaaaaa);
  EXPECT(__any_sync(WARP, t == 40) == (first == 32));
  EXPECT(__all_sync(WARP, t != 40) == (first == 0));
  EXPECT(__match_any_sync(WARP, lane / 4) == 15U << lane / 4 * 4);
  EXPECT(__reduce_add_sync(WARP, lane) == 496);
  if (lane % 2)
    EXPECT(__shfl_sync(0xaaaaaaaa, t, 1) == first + 1);
  else
    EXPECT(__shfl_sync(0x55555555, t, 2) == first + 2);
  if (lane < 5) EXPECT(__activemask() == 31);
  __syncwarp();
  DONE();
  if (lane >= 10) return;
  EXPECT(__ballot_sync(WARP, 1) == 1023);
}
static lf_status warp_functions(lf_call *call) {
  exchanges<<<1, dim3(8, 8)>>>();
  return verdict(call, 64);
}
CHECKS(warp_functions);

__global__ void cooperates() {
  const int t = int(threadIdx.x);
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
  EXPECT(cg::reduce(tile, t, cg::plus<int>()) == t / 8 * 64 + 28);
  EXPECT(cg::exclusive_scan(tile, 2) == t % 8 * 2 && tile.meta_group_rank() == t / 8);
  EXPECT(tile.ballot(t % 8 == 1) == 2 && cg::this_grid().thread_rank() == blockIdx.x * 64 + t);
  __shared__ cub::BlockReduce<int, 64>::TempStorage reducing;
  __shared__ cub::BlockScan<int, 64>::TempStorage scanning;
  __shared__ cub::WarpReduce<int>::TempStorage by_warp[2];
  const int sum = cub::BlockReduce<int, 64>(reducing).Sum(t, 50);
  const int of_warp = cub::WarpReduce<int>(by_warp[t / 32]).Sum(t);
  EXPECT((t || sum == 1225) && (t % 32 || of_warp == 32 * t + 496));
  int items[2] = {1, 2}, total;
  cub::BlockScan<int, 64>(scanning).ExclusiveSum(items, items, total);
  EXPECT(items[0] == 3 * t && items[1] == 3 * t + 1 && total == 192);
  cg::sync(cg::this_thread_block());
  DONE();
}
static lf_status groups(lf_call *call) {
  cooperates<<<2, 64>>>();
  return verdict(call, 128);
}
CHECKS(groups);

__global__ void computes() {
  for (int code = 0; code < 0x7c00; code += 7) {
    const half low = __ushort_as_half(code), high = __ushort_as_half(code + 1);
    const float middle = code == 0x7bff ? 65520 : (float(low) + float(high)) / 2;
    EXPECT(__half_as_ushort(float(low)) == code);
    EXPECT(__half_as_ushort(middle) == code + code % 2);
    EXPECT(__half_as_ushort(__float2half_rz(middle)) == code);
    EXPECT(__half_as_ushort(__float2half_rd(-middle)) == (0x8000 | (code + 1)));
    EXPECT(__float_as_int(__ushort_as_bfloat16(code)) == code << 16);
  }
  EXPECT(float(__ushort_as_half(1)) == 0x1p-24F && float(__ushort_as_half(0x3c00)) == 1);
  EXPECT(__hisinf(half(1e5F)) && float(half(2048.F) + half(1.F)) == 2048);
  EXPECT(float(__float2bfloat16(257)) == 256 && float(__float2bfloat16(259)) == 260);
  EXPECT(__high2float(__hfma2(__floats2half2_rn(1, 2), __float2half2_rn(3), half2(4., 5.))) == 11);
  EXPECT(float(__nv_fp8_e4m3(1e3F)) == 448 && float(__nv_fp8_e4m3(0.002F)) == 0x1p-9F);
  EXPECT(float(__nv_fp8_e5m2(-1e6F)) == -57344 && __nv_fp8_e4m3(1.F).__x == 0x38);
  EXPECT(__float2int_rn(2.5F) == 2 && __float2int_rz(1e20F) == INT_MAX && __float2uint_rd(-1) == 0);
  EXPECT(__byte_perm(0x33221100, 0x77665544, 0x0527) == 0x00552277 && __brev(6) == 0x60000000);
  EXPECT(__dp4a(0x01ff0203, 0x02020202, 1) == 11 && __vsubss4(0x80, 1) == 0x80);
  EXPECT(__clz(0) == 32 && __umulhi(1U << 31, 6) == 3 && min(-1, 2) == -1 && max(NAN, 1.F) == 1);
  EXPECT(alignof(float4) == 16 && alignof(float3) == 4 && alignof(short4) == 8);
  __shared__ unsigned counter;
  counter = 1;
  EXPECT(atomicInc(&counter, 1) == 1 && atomicDec(&counter, 9) == 0);
  EXPECT(atomicCAS(&counter, 8, 3) == 9 && atomicCAS(&counter, 9, 3) == 9 && counter == 3);
  asm volatile("" ::: "memory");
  DONE();
}
static lf_status numbers(lf_call *call) {
  computes<<<1, 1>>>();
  return verdict(call, 1);
}
CHECKS(numbers);

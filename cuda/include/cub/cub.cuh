/* CUB's reductions and scans of a warp and of a block, and its direct loads and stores. */
#pragma once

#include <cuda/functional>
#include <cuda/std/limits>

namespace cub {

template <class Key, class Value> struct KeyValuePair {
  Key key;
  Value value;
  KeyValuePair() = default;
  KeyValuePair(const Key &key, const Value &value) : key(key), value(value) {}
};

#define LF_CUB_COMBINER(name, result)                                                              \
  struct name {                                                                                    \
    template <class T> T operator()(const T &a, const T &b) const { return result; }               \
  };
LF_CUB_COMBINER(Sum, lf_cuda::sum(a, b))
LF_CUB_COMBINER(Max, a < b ? b : a)
LF_CUB_COMBINER(Min, b < a ? b : a)
LF_CUB_COMBINER(ArgMax, b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a)
LF_CUB_COMBINER(ArgMin, b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a)

/* The algorithm changes no result. */
enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE
};

template <class T, int WIDTH = 32> class WarpScan {
public:
  struct TempStorage {};
  explicit WarpScan(TempStorage &) {}
  template <class Combine> LF_CUDA_INLINE void InclusiveScan(T value, T &result, Combine combine) {
    result = lf_cuda::scan_of_lanes(mask(), value, combine, WIDTH);
  }
  LF_CUDA_INLINE void InclusiveSum(T value, T &result) { InclusiveScan(value, result, Sum()); }
  LF_CUDA_INLINE void ExclusiveSum(T value, T &result) {
    InclusiveSum(value, result);
    result = __shfl_up_sync(mask(), result, 1, WIDTH);
    if (lf_cuda::lane() % WIDTH == 0) result = T{};
  }
  LF_CUDA_INLINE T Broadcast(T value, unsigned lane) {
    return __shfl_sync(mask(), value, lane, WIDTH);
  }

private:
  static unsigned mask() { return lf_cuda::mask_of_part(WIDTH); }
};

/* As in CUB, only the first thread gets the result of a reduction. */
template <class T, int WIDTH = 32> class WarpReduce {
public:
  using TempStorage = typename WarpScan<T, WIDTH>::TempStorage;
  explicit WarpReduce(TempStorage &storage) : scan(storage) {}
  template <class Combine> LF_CUDA_INLINE T Reduce(T value, Combine combine, int valid = WIDTH) {
    T result;
    scan.InclusiveScan(value, result, combine);
    result = scan.Broadcast(result, min(valid, WIDTH) - 1);
    return lf_cuda::lane() % WIDTH ? value : result;
  }
  LF_CUDA_INLINE T Sum(T value, int valid = WIDTH) { return Reduce(value, cub::Sum(), valid); }

private:
  WarpScan<T, WIDTH> scan;
};

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1>
class BlockReduce {
  static constexpr int THREADS = X * Y * Z;

public:
  struct TempStorage {
    T values[THREADS];
  };
  explicit BlockReduce(TempStorage &storage) : values(storage.values) {}

  template <class Combine> LF_CUDA_INLINE T Reduce(T value, Combine combine, int valid = THREADS) {
    lf_cuda::need_threads(min(valid, THREADS));
    values[lf_cuda::thread_number()] = value;
    __syncthreads();
    const int count = lf_cuda::thread_number() ? 0 : min(valid, THREADS);
    for (int apart = 1; apart < count; apart *= 2)
      for (int t = 0; t + apart < count; t += 2 * apart)
        values[t] = combine(values[t], values[t + apart]);
    if (count) value = values[0];
    __syncthreads();
    return value;
  }
  template <int N, class Combine> LF_CUDA_INLINE T Reduce(T (&items)[N], Combine combine) {
    T value = items[0];
    for (int i = 1; i < N; i++) value = combine(value, items[i]);
    return Reduce(value, combine);
  }
  LF_CUDA_INLINE T Sum(T value, int valid = THREADS) { return Reduce(value, cub::Sum(), valid); }
  template <int N> LF_CUDA_INLINE T Sum(T (&items)[N]) { return Reduce(items, cub::Sum()); }

private:
  T *values;
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1>
class BlockScan {
  static constexpr int THREADS = X * Y * Z;

public:
  struct TempStorage {
    T values[THREADS];
  };
  explicit BlockScan(TempStorage &storage) : values(storage.values) {}

  template <int N, class Combine>
  LF_CUDA_INLINE void InclusiveScan(T (&items)[N], T (&results)[N], Combine combine, T &total) {
    T own[N] = {items[0]};
    for (int i = 1; i < N; i++) own[i] = combine(own[i - 1], items[i]);
    const T before = scan(own[N - 1], combine, total);
    for (int i = 0; i < N; i++)
      results[i] = lf_cuda::thread_number() ? combine(before, own[i]) : own[i];
  }
  template <class Combine>
  LF_CUDA_INLINE void InclusiveScan(T value, T &result, Combine combine, T &total) {
    const T before = scan(value, combine, total);
    result = lf_cuda::thread_number() ? combine(before, value) : value;
  }
  template <int N> LF_CUDA_INLINE void ExclusiveSum(T (&items)[N], T (&results)[N], T &total) {
    T own[N + 1] = {};
    for (int i = 0; i < N; i++) own[i + 1] = Sum()(own[i], items[i]);
    const T before = scan(own[N], Sum(), total);
    for (int i = 0; i < N; i++) results[i] = Sum()(before, own[i]);
  }
  LF_CUDA_INLINE void ExclusiveSum(T value, T &result, T &total) {
    result = scan(value, Sum(), total);
  }

  /* Each takes one value, or an array of them. */
  template <class In, class Out, class Combine>
  LF_CUDA_INLINE void InclusiveScan(In &&in, Out &out, Combine combine) {
    InclusiveScan(in, out, combine, unused);
  }
  template <class In, class Out> LF_CUDA_INLINE void InclusiveSum(In &&in, Out &out, T &total) {
    InclusiveScan(in, out, Sum(), total);
  }
  template <class In, class Out> LF_CUDA_INLINE void InclusiveSum(In &&in, Out &out) {
    InclusiveSum(in, out, unused);
  }
  template <class In, class Out> LF_CUDA_INLINE void ExclusiveSum(In &&in, Out &out) {
    ExclusiveSum(in, out, unused);
  }

private:
  /* What the earlier threads give together; T{} for the first. */
  template <class Combine> LF_CUDA_INLINE T scan(T value, Combine combine, T &total) {
    const unsigned own = lf_cuda::thread_number();
    lf_cuda::need_threads(THREADS);
    values[own] = value;
    __syncthreads();
    for (int t = 1; own == 0 && t < THREADS; t++) values[t] = combine(values[t - 1], values[t]);
    __syncthreads();
    const T before = own ? values[own - 1] : T{};
    total = values[THREADS - 1];
    __syncthreads();
    return before;
  }

  T *values, unused{};
};

template <class T, int X, int N, BlockLoadAlgorithm = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1>
struct BlockLoad {
  struct TempStorage {};
  BlockLoad() = default;
  explicit BlockLoad(TempStorage &) {}
  template <class From> LF_CUDA_INLINE void Load(From from, T (&items)[N], int valid = INT_MAX) {
    const int first = int(lf_cuda::thread_number()) * N;
    for (int i = 0; i < N && first + i < valid; i++) items[i] = from[first + i];
  }
  template <class From, class Other>
  LF_CUDA_INLINE void Load(From from, T (&items)[N], int valid, Other otherwise) {
    for (T &item : items) item = otherwise;
    Load(from, items, valid);
  }
};

template <class T, int X, int N, BlockStoreAlgorithm = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1>
struct BlockStore {
  struct TempStorage {};
  BlockStore() = default;
  explicit BlockStore(TempStorage &) {}
  template <class To> LF_CUDA_INLINE void Store(To to, T (&items)[N], int valid = INT_MAX) {
    const int first = int(lf_cuda::thread_number()) * N;
    for (int i = 0; i < N && first + i < valid; i++) to[first + i] = items[i];
  }
};

#define LF_CUB_DEVICE(name)                                                                        \
  LF_CUDA_UNSUPPORTED(static cudaError_t, name, "a device-wide algorithm of CUB")
struct DeviceReduce {
  LF_CUB_DEVICE(Reduce)
  LF_CUB_DEVICE(Sum)
  LF_CUB_DEVICE(Min)
  LF_CUB_DEVICE(Max)
};
struct DeviceScan {
  LF_CUB_DEVICE(InclusiveSum)
  LF_CUB_DEVICE(ExclusiveSum)
};
struct DeviceRadixSort {
  LF_CUB_DEVICE(SortKeys)
  LF_CUB_DEVICE(SortPairs)
  LF_CUB_DEVICE(SortPairsDescending)
};
using DeviceSegmentedReduce = DeviceReduce;
using DeviceSegmentedSort = DeviceRadixSort;
using DeviceSegmentedRadixSort = DeviceRadixSort;

} // namespace cub

/* Barriers, shuffles and votes. */
#pragma once

#include "atomics.h"

#include <time.h>

namespace lf_cuda {

LF_CUDA_INLINE unsigned thread_number() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
LF_CUDA_INLINE unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
LF_CUDA_INLINE int lane() { return int(thread_number() % warpSize); }

LF_CUDA_INLINE void need_threads(int count) {
  if (int(block_threads()) < count)
    lf_cuda_fault("an algorithm for %d threads, in a block of %u", count, block_threads());
}

/* The value that lane `source` gives, of any size. */
template <class T> LF_CUDA_INLINE T from_lane(unsigned mask, T value, int source) {
  uint64_t words[(sizeof(T) + 7) / 8] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (uint64_t &word : words) word = lf_cuda_exchange(mask, word, source).value;
  __builtin_memcpy(static_cast<void *>(&value), words, sizeof(T));
  return value;
}

/* The first lane of the caller's part of the warp. */
LF_CUDA_INLINE int first_lane(int width) {
  if (width < 1 || width > warpSize || width & (width - 1))
    lf_cuda_fault("a shuffle of width %d, which is no power of 2 up to 32", width);
  return lane() & -width;
}

/* All lanes of that part. */
LF_CUDA_INLINE unsigned mask_of_part(int width) {
  return ~0U >> (warpSize - width) << first_lane(width);
}

/* Combines the values of all lanes that take part, in the order of the lanes. */
template <class T, class Combine>
LF_CUDA_INLINE T over_lanes(unsigned mask, T value, Combine combine) {
  unsigned left = lf_cuda_exchange(mask, 0, 0).lanes;
  T result = from_lane(mask, value, __builtin_ctz(left));
  while ((left &= left - 1)) result = combine(result, from_lane(mask, value, __builtin_ctz(left)));
  return result;
}

} // namespace lf_cuda

LF_CUDA_INLINE void __syncthreads(LF_CUDA_CALLER) { lf_cuda_barrier(false, file, line); }
LF_CUDA_INLINE int __syncthreads_count(int vote, LF_CUDA_CALLER) {
  return lf_cuda_barrier(vote, file, line);
}
LF_CUDA_INLINE int __syncthreads_or(int vote, LF_CUDA_CALLER) {
  return lf_cuda_barrier(vote, file, line) != 0;
}
LF_CUDA_INLINE int __syncthreads_and(int vote, LF_CUDA_CALLER) {
  return lf_cuda_barrier(!vote, file, line) == 0;
}

LF_CUDA_INLINE void __syncwarp(unsigned mask = ~0U) { lf_cuda_exchange(mask, 0, 0); }
LF_CUDA_INLINE unsigned __activemask(LF_CUDA_CALLER) { return lf_cuda_active_lanes(file, line); }
LF_CUDA_INLINE unsigned __ballot_sync(unsigned mask, int vote) {
  return lf_cuda_exchange(mask, vote != 0, 0).nonzero;
}
LF_CUDA_INLINE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
LF_CUDA_INLINE int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T>
LF_CUDA_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return lf_cuda::from_lane(mask, value, lf_cuda::first_lane(width) + (source & (width - 1)));
}
template <class T>
LF_CUDA_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned apart, int width = 32) {
  const int own = lf_cuda::lane(), source = own - int(apart % warpSize);
  return lf_cuda::from_lane(mask, value, source < lf_cuda::first_lane(width) ? own : source);
}
template <class T>
LF_CUDA_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned apart, int width = 32) {
  const int own = lf_cuda::lane(), source = own + int(apart % warpSize);
  return lf_cuda::from_lane(mask, value,
                            source < lf_cuda::first_lane(width) + width ? source : own);
}
/* A lane can reach an earlier part of the warp, but not a later one. */
template <class T>
LF_CUDA_INLINE T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
  const int own = lf_cuda::lane(), source = own ^ (flipped & (warpSize - 1));
  return lf_cuda::from_lane(mask, value,
                            source < lf_cuda::first_lane(width) + width ? source : own);
}

template <class T> LF_CUDA_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  unsigned same = 0;
  for (unsigned left = lf_cuda_exchange(mask, 0, 0).lanes; left; left &= left - 1) {
    const T other = lf_cuda::from_lane(mask, value, __builtin_ctz(left));
    if (memcmp(&other, &value, sizeof(T)) == 0) same |= left & -left;
  }
  return same;
}
template <class T> LF_CUDA_INLINE unsigned __match_all_sync(unsigned mask, T value, int *all) {
  *all = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
  return *all ? mask : 0;
}

#define LF_CUDA_REDUCTION(name, result)                                                            \
  template <class T> LF_CUDA_INLINE T name(unsigned mask, T value) {                               \
    return lf_cuda::over_lanes(mask, value, [](T a, T b) { return T(result); });                   \
  }
LF_CUDA_REDUCTION(__reduce_add_sync, lf_cuda::sum(a, b))
LF_CUDA_REDUCTION(__reduce_min_sync, a < b ? a : b)
LF_CUDA_REDUCTION(__reduce_max_sync, a > b ? a : b)
LF_CUDA_REDUCTION(__reduce_and_sync, (a & b))
LF_CUDA_REDUCTION(__reduce_or_sync, a | b)
LF_CUDA_REDUCTION(__reduce_xor_sync, a ^ b)

inline long long clock64() { return clock(); }
inline void __nanosleep(unsigned) {}
[[noreturn]] LF_CUDA_INLINE void __trap() { abort(); }

namespace lf_cuda {

/* The inclusive scan within each part of the warp that is `width` lanes wide. */
template <class T, class Combine>
LF_CUDA_INLINE T scan_of_lanes(unsigned mask, T value, Combine combine, int width) {
  for (int apart = 1; apart < width; apart *= 2) {
    const T earlier = __shfl_up_sync(mask, value, apart, width);
    if (lane() % width >= apart) value = combine(earlier, value);
  }
  return value;
}

} // namespace lf_cuda

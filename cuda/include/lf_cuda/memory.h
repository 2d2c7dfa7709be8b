/* Device memory is the heap, so ASan guards it. Copies are inlined, so that it sees them too. */
#pragma once

#include "launch.h"

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
constexpr unsigned cudaHostAllocDefault = 0, cudaMemAttachGlobal = 1;

template <class T> cudaError_t cudaMalloc(T **place, size_t bytes) {
  void *memory = nullptr;
  if (bytes > size_t{1} << 32) lf_cuda::unsupported("an allocation of over 4 GiB");
  if (bytes && posix_memalign(&memory, 256, bytes)) return lf_cuda::fail(cudaErrorMemoryAllocation);
  if (memory) memset(memory, lf_cuda_undefined_byte(), bytes);
  *place = static_cast<T *>(memory);
  return cudaSuccess;
}
template <class T> cudaError_t cudaMallocAsync(T **place, size_t bytes, cudaStream_t) {
  return cudaMalloc(place, bytes);
}
template <class T> cudaError_t cudaMallocManaged(T **place, size_t bytes, unsigned = 0) {
  return cudaMalloc(place, bytes);
}
template <class T> cudaError_t cudaMallocHost(T **place, size_t bytes, unsigned = 0) {
  return cudaMalloc(place, bytes);
}
template <class T> cudaError_t cudaHostAlloc(T **place, size_t bytes, unsigned) {
  return cudaMalloc(place, bytes);
}
template <class T>
cudaError_t cudaMallocPitch(T **place, size_t *pitch, size_t width, size_t rows) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(place, *pitch * rows);
}

inline cudaError_t cudaFree(void *memory) {
  free(memory);
  return cudaSuccess;
}
inline cudaError_t cudaFreeAsync(void *memory, cudaStream_t) { return cudaFree(memory); }
inline cudaError_t cudaFreeHost(void *memory) { return cudaFree(memory); }

LF_CUDA_INLINE cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                                           cudaStream_t = nullptr) {
  if (bytes) __builtin_memmove(to, from, bytes);
  return cudaSuccess;
}

LF_CUDA_INLINE cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes,
                                           cudaStream_t = nullptr) {
  if (bytes) __builtin_memset(to, value, bytes);
  return cudaSuccess;
}

LF_CUDA_INLINE cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from,
                                             size_t from_pitch, size_t width, size_t rows,
                                             cudaMemcpyKind kind, cudaStream_t = nullptr) {
  const bool pitches_fit = to_pitch <= INT_MAX && from_pitch <= INT_MAX;
  if (width && rows && (width > to_pitch || width > from_pitch || !pitches_fit))
    return lf_cuda::fail(cudaErrorInvalidPitchValue);
  for (size_t r = 0; r < rows; r++)
    cudaMemcpyAsync(static_cast<char *>(to) + r * to_pitch,
                    static_cast<const char *>(from) + r * from_pitch, width, kind);
  return cudaSuccess;
}

LF_CUDA_INLINE cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width,
                                             size_t rows, cudaStream_t = nullptr) {
  if (rows > 1 && width > pitch) return lf_cuda::fail(cudaErrorInvalidValue);
  for (size_t r = 0; r < rows; r++)
    cudaMemsetAsync(static_cast<char *>(to) + r * pitch, value, width);
  return cudaSuccess;
}

template <class T>
LF_CUDA_INLINE cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes,
                                                   size_t offset = 0,
                                                   cudaMemcpyKind kind = cudaMemcpyDefault,
                                                   cudaStream_t = nullptr) {
  if (offset > sizeof(T) || bytes > sizeof(T) - offset) return lf_cuda::fail(cudaErrorInvalidValue);
  return cudaMemcpyAsync((char *)&symbol + offset, from, bytes, kind);
}

template <class T>
LF_CUDA_INLINE cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes,
                                                     size_t offset = 0,
                                                     cudaMemcpyKind kind = cudaMemcpyDefault,
                                                     cudaStream_t = nullptr) {
  if (offset > sizeof(T) || bytes > sizeof(T) - offset) return lf_cuda::fail(cudaErrorInvalidValue);
  return cudaMemcpyAsync(to, (const char *)&symbol + offset, bytes, kind);
}

#define cudaMemcpy cudaMemcpyAsync
#define cudaMemset cudaMemsetAsync
#define cudaMemcpy2D cudaMemcpy2DAsync
#define cudaMemset2D cudaMemset2DAsync
#define cudaMemcpyToSymbol cudaMemcpyToSymbolAsync
#define cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync

/* Loads and stores with a hint for the cache. */
#define LF_CUDA_LOAD(name)                                                                         \
  template <class T> LF_CUDA_INLINE T name(const T *from) { return *from; }
#define LF_CUDA_STORE(name)                                                                        \
  template <class T> LF_CUDA_INLINE void name(T *to, lf_cuda::like<T> value) { *to = value; }
LF_CUDA_LOAD(__ldg)
LF_CUDA_LOAD(__ldca)
LF_CUDA_LOAD(__ldcg)
LF_CUDA_LOAD(__ldcs)
LF_CUDA_LOAD(__ldcv)
LF_CUDA_LOAD(__ldlu)
LF_CUDA_STORE(__stcg)
LF_CUDA_STORE(__stcs)
LF_CUDA_STORE(__stwb)
LF_CUDA_STORE(__stwt)

/* The calls of the CUDA runtime that surround kernels. There is one device, like an A100, and all
 * work is done by the time its call returns. */
#pragma once

#include "launch.h"
#include "memory.h"

struct CUevent_st;
using cudaEvent_t = CUevent_st *;
using cudaGraph_t = struct CUgraph_st *;
using cudaGraphExec_t = struct CUgraphExec_st *;
using cudaGraphNode_t = struct CUgraphNode_st *;

#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))
constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;

enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout
};

struct cudaDeviceProp {
  char name[256] = "layoutfuzz's emulator";
  size_t totalGlobalMem = size_t{16} << 30, totalConstMem = 64 << 10;
  size_t sharedMemPerBlock = LF_CUDA_USUAL_SHARED_BYTES;
  size_t sharedMemPerBlockOptin = LF_CUDA_MOST_SHARED_BYTES;
  size_t sharedMemPerMultiprocessor = LF_CUDA_MOST_SHARED_BYTES + 1024;
  int major = __CUDA_ARCH__ / 100, minor = __CUDA_ARCH__ / 10 % 10;
  int warpSize = 32, regsPerBlock = 65536, l2CacheSize = 40 << 20;
  int maxThreadsPerBlock = 1024, maxThreadsPerMultiProcessor = 2048;
  int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {INT_MAX, 65535, 65535};
  /* Few, so that a grid which is sized to fill the device is small, and its loops turn. */
  int multiProcessorCount = 2;
  int integrated = 0, cooperativeLaunch = 0;
};

#define LF_CUDA_ATTRIBUTES(EACH)                                                                   \
  EACH(MaxThreadsPerBlock, maxThreadsPerBlock)                                                     \
  EACH(MaxBlockDimX, maxThreadsDim[0])                                                             \
  EACH(MaxBlockDimY, maxThreadsDim[1])                                                             \
  EACH(MaxBlockDimZ, maxThreadsDim[2])                                                             \
  EACH(MaxGridDimX, maxGridSize[0])                                                                \
  EACH(MaxGridDimY, maxGridSize[1])                                                                \
  EACH(MaxGridDimZ, maxGridSize[2])                                                                \
  EACH(MaxSharedMemoryPerBlock, sharedMemPerBlock)                                                 \
  EACH(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)                                       \
  EACH(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor)                               \
  EACH(WarpSize, warpSize)                                                                         \
  EACH(MultiProcessorCount, multiProcessorCount)                                                   \
  EACH(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)                                   \
  EACH(L2CacheSize, l2CacheSize)                                                                   \
  EACH(ComputeCapabilityMajor, major)                                                              \
  EACH(ComputeCapabilityMinor, minor)                                                              \
  EACH(CooperativeLaunch, cooperativeLaunch)
#define LF_CUDA_ATTRIBUTE_NAME(name, member) cudaDevAttr##name,
#define LF_CUDA_ATTRIBUTE_VALUE(name, member) static_cast<int>(device.member),
enum cudaDeviceAttr { LF_CUDA_ATTRIBUTES(LF_CUDA_ATTRIBUTE_NAME) };

namespace lf_cuda {

template <class T> cudaError_t answer(T *place, like<T> value, int device = 0) {
  if (device != 0) return fail(cudaErrorInvalidDevice);
  if (!place) return fail(cudaErrorInvalidValue);
  *place = value;
  return cudaSuccess;
}

template <class Handle> cudaError_t new_handle(Handle *place) {
  static uintptr_t made = 2;
  return answer(place, reinterpret_cast<Handle>(__atomic_add_fetch(&made, 1, __ATOMIC_RELAXED)));
}

} // namespace lf_cuda

inline cudaError_t cudaGetDevice(int *device) { return lf_cuda::answer(device, 0); }
inline cudaError_t cudaGetDeviceCount(int *count) { return lf_cuda::answer(count, 1); }
inline cudaError_t cudaRuntimeGetVersion(int *to) { return lf_cuda::answer(to, CUDART_VERSION); }
inline cudaError_t cudaDriverGetVersion(int *to) { return lf_cuda::answer(to, CUDA_VERSION); }
inline cudaError_t cudaSetDevice(int device) { return lf_cuda::answer(&device, 0, device); }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  return lf_cuda::answer(properties, {}, device);
}
inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int number) {
  const cudaDeviceProp device;
  const int values[] = {LF_CUDA_ATTRIBUTES(LF_CUDA_ATTRIBUTE_VALUE)};
  return lf_cuda::answer(value, values[attribute], number);
}
inline cudaError_t cudaMemGetInfo(size_t *unused, size_t *total) {
  return lf_cuda::answer(unused, *total = cudaDeviceProp().totalGlobalMem);
}

inline cudaError_t cudaStreamCreate(cudaStream_t *stream) { return lf_cuda::new_handle(stream); }
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  return lf_cuda::new_handle(stream);
}
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) {
  return lf_cuda::new_handle(stream);
}
inline cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) {
  return lf_cuda::answer(status, cudaStreamCaptureStatusNone);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned = 0) {
  return lf_cuda::new_handle(event);
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  return lf_cuda::new_handle(event);
}
inline cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t, cudaEvent_t) {
  return lf_cuda::answer(milliseconds, 1);
}

/* Nothing is ever pending, so these have nothing to do. */
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaDeviceReset() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamQuery(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) {
  return cudaSuccess;
}
inline cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = nullptr) { return cudaSuccess; }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
template <class Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel, cudaFuncCache) {
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  if (value < 0 || value > LF_CUDA_MOST_SHARED_BYTES) return lf_cuda::fail(cudaErrorInvalidValue);
  lf_cuda_allow_shared(value);
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t) {
  return lf_cuda::answer(blocks, 2);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, Kernel, size_t = 0,
                                               int most = 0) {
  *block = most > 0 && most < 256 ? most : 256;
  return lf_cuda::answer(grid, 2 * cudaDeviceProp().multiProcessorCount);
}

enum cudaLaunchAttributeID { cudaLaunchAttributeProgrammaticStreamSerialization = 6 };
union cudaLaunchAttributeValue {
  int programmaticStreamSerializationAllowed;
};
struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  cudaLaunchAttributeValue val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute *attrs;
  unsigned numAttrs;
};

template <class... Parameters, class... Arguments>
LF_CUDA_INLINE cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *how,
                                              void (*kernel)(Parameters...),
                                              Arguments &&...arguments) {
  return lf_cuda::launch([&](auto &pack) { pack(kernel); },
                         lf_cuda::config(how->gridDim, how->blockDim, how->dynamicSmemBytes),
                         lf_cuda::pack<Parameters...>(arguments...));
}

LF_CUDA_UNSUPPORTED(cudaError_t, cudaLaunchKernel, "cudaLaunchKernel")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaLaunchCooperativeKernel, "a cooperative launch")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaStreamBeginCapture, "a CUDA graph")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaStreamEndCapture, "a CUDA graph")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaGraphInstantiate, "a CUDA graph")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaGraphLaunch, "a CUDA graph")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaGraphDestroy, "a CUDA graph")
LF_CUDA_UNSUPPORTED(cudaError_t, cudaGraphExecDestroy, "a CUDA graph")
LF_CUDA_UNSUPPORTED(size_t, __cvta_generic_to_shared, "an address for inline PTX")

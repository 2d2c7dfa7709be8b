/* The runtime's error codes. */
#pragma once

#include "core.h"

#define LF_CUDA_ERRORS(EACH)                                                                       \
  EACH(cudaSuccess, 0, "no error")                                                                 \
  EACH(cudaErrorInvalidValue, 1, "invalid argument")                                               \
  EACH(cudaErrorMemoryAllocation, 2, "out of memory")                                              \
  EACH(cudaErrorInitializationError, 3, "initialization error")                                    \
  EACH(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                         \
  EACH(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                   \
  EACH(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                               \
  EACH(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                      \
  EACH(cudaErrorNotReady, 600, "device not ready")                                                 \
  EACH(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                   \
  EACH(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                  \
  EACH(cudaErrorNotSupported, 801, "operation not supported")                                      \
  EACH(cudaErrorUnknown, 999, "unknown error")

#define LF_CUDA_ERROR_CODE(name, code, text) name = (code),
enum cudaError { LF_CUDA_ERRORS(LF_CUDA_ERROR_CODE) };
using cudaError_t = cudaError;

#define LF_CUDA_ERROR_NAME(name, code, text) error == (name) ? #name:
#define LF_CUDA_ERROR_TEXT(name, code, text) error == (name) ? (text):
inline const char *cudaGetErrorName(cudaError_t error) {
  return LF_CUDA_ERRORS(LF_CUDA_ERROR_NAME) "unrecognized error code";
}
inline const char *cudaGetErrorString(cudaError_t error) {
  return LF_CUDA_ERRORS(LF_CUDA_ERROR_TEXT) "unrecognized error code";
}

namespace lf_cuda {
inline cudaError_t fail(cudaError_t error) {
  *lf_cuda_last_error() = error;
  return error;
}
} // namespace lf_cuda

inline cudaError_t cudaPeekAtLastError() { return cudaError_t(*lf_cuda_last_error()); }
inline cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  *lf_cuda_last_error() = cudaSuccess;
  return error;
}

/* As cublas_v2.h. */
#pragma once

#include "cublas_v2.h"

using cublasLtHandle_t = struct cublasLtContext *;

inline cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  lf_cuda::new_handle(handle);
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasLtDestroy(cublasLtHandle_t) { return CUBLAS_STATUS_SUCCESS; }
LF_CUBLAS(LtMatmul)

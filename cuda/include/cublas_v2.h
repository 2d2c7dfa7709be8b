/* cuBLAS is not emulated. Code that names it compiles, and a call that computes is unsupported. */
#pragma once

#include "cuda_bf16.h"

using cublasHandle_t = struct cublasContext *;

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_NOT_INITIALIZED,
  CUBLAS_STATUS_ALLOC_FAILED,
  CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_ARCH_MISMATCH,
  CUBLAS_STATUS_MAPPING_ERROR,
  CUBLAS_STATUS_EXECUTION_FAILED,
  CUBLAS_STATUS_INTERNAL_ERROR,
  CUBLAS_STATUS_NOT_SUPPORTED
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F,
  CUBLAS_COMPUTE_32F,
  CUBLAS_COMPUTE_32F_FAST_TF32,
  CUBLAS_COMPUTE_32I,
  CUBLAS_COMPUTE_64F
};
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cudaDataType_t { CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I, CUDA_R_32I };
using cudaDataType = cudaDataType_t;

inline const char *cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : "an error of cuBLAS";
}

/* A handle can be made and set up, so that targets which never use it still run. */
inline cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  lf_cuda::new_handle(handle);
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }
inline cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) {
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) {
  return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetWorkspace(cublasHandle_t, void *, size_t) {
  return CUBLAS_STATUS_SUCCESS;
}

#define LF_CUBLAS(name) LF_CUDA_UNSUPPORTED(cublasStatus_t, cublas##name, "cublas" #name)
#define LF_CUBLAS_REAL(name) LF_CUBLAS(S##name) LF_CUBLAS(D##name)
LF_CUBLAS_REAL(gemm)
LF_CUBLAS_REAL(gemmBatched)
LF_CUBLAS_REAL(gemmStridedBatched)
LF_CUBLAS_REAL(gemv)
LF_CUBLAS_REAL(geam)
LF_CUBLAS_REAL(ger)
LF_CUBLAS_REAL(syrk)
LF_CUBLAS_REAL(trsm)
LF_CUBLAS_REAL(trsmBatched)
LF_CUBLAS_REAL(axpy)
LF_CUBLAS_REAL(copy)
LF_CUBLAS_REAL(dot)
LF_CUBLAS_REAL(nrm2)
LF_CUBLAS_REAL(scal)
LF_CUBLAS(Hgemm)
LF_CUBLAS(HgemmStridedBatched)
LF_CUBLAS(GemmEx)
LF_CUBLAS(GemmBatchedEx)
LF_CUBLAS(GemmStridedBatchedEx)

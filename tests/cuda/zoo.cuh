/* Each kernel of the zoo is a template on its fault, and NONE makes it correct. */
#pragma once

#include <cuda_runtime.h>
#include <layoutfuzz.h>

constexpr int NONE = 0;
constexpr unsigned WARP = 0xffffffff;

/* A vector is a matrix of one row. */
template <class T> struct matrix {
  T *data;
  int64_t rows, columns, pitch, step;

  matrix(lf_call *call, const char *name) {
    const DLTensor *t = lf_tensor(call, name);
    const int last = t->ndim - 1;
    data = static_cast<T *>(lf_data(t));
    rows = last ? t->shape[0] : 1;
    pitch = last ? t->strides[0] : 0;
    columns = t->shape[last];
    step = t->strides[last];
  }
  __host__ __device__ T &operator()(int64_t row, int64_t column) const {
    return data[row * pitch + column * step];
  }
  __host__ __device__ T &operator[](int64_t column) const { return data[column * step]; }
};
using floats = matrix<float>;

inline unsigned blocks(int64_t count, int each) { return unsigned((count + each - 1) / each); }

inline lf_status finish(lf_call *call) {
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  return error == cudaSuccess ? LF_OK : lf_refuse(call, "%s", cudaGetErrorString(error));
}

/* The targets `name` and `name_FAULT`. */
#define CORRECT(name, signature)                                                                   \
  static lf_status name(lf_call *call) { return run_##name<NONE>(call); }                          \
  LF_TARGET(name, signature)
#define FAULTY(name, fault, signature)                                                             \
  static lf_status name##_##fault(lf_call *call) { return run_##name<fault>(call); }               \
  LF_TARGET(name##_##fault, signature)

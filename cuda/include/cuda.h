/* The driver's interface is not emulated, but its errors can be named. */
#pragma once

enum CUresult { CUDA_SUCCESS };

inline CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = error == CUDA_SUCCESS ? "no error" : "an error of the driver";
  return CUDA_SUCCESS;
}

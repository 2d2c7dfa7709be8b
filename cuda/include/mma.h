/* Tensor cores are not emulated. Code that names them compiles, and their use is unsupported. */
#pragma once

#include "cuda_bf16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
using tf32 = float;
}

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  static constexpr int num_elements = M * N / warpSize;
  T x[num_elements];
};

LF_CUDA_UNSUPPORTED(void, fill_fragment, "tensor cores")
LF_CUDA_UNSUPPORTED(void, load_matrix_sync, "tensor cores")
LF_CUDA_UNSUPPORTED(void, store_matrix_sync, "tensor cores")
LF_CUDA_UNSUPPORTED(void, mma_sync, "tensor cores")

} // namespace nvcuda::wmma

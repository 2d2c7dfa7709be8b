/* BLIS under test, through its typed API, which takes a row and a column stride for every matrix.
 *
 *   examples/install-libraries blis
 *   layoutfuzz fuzz examples/blis_gemm.c -- -lblis
 *
 * Only the layouts that BLIS itself calls invalid are ruled out. Negative strides stay in, as its
 * own check goes by their magnitudes. Expect findings: in BLIS 0.9.0 with its zen3 kernels, dgemm
 * is wrong if b or c has a stride of -1, as in a 2 x 2 product where b has strides (2, -1). */
#include <blis.h> /* first, as it selects the POSIX features that it needs */

#include <layoutfuzz.h>

/* The arguments by which BLIS takes a matrix and a vector. */
#define MATRIX(tensor) lf_data(tensor), (inc_t)(tensor)->strides[0], (inc_t)(tensor)->strides[1]
#define VECTOR(tensor) lf_data(tensor), (inc_t)(tensor)->strides[0]

/* BLIS wants no stride of 0, and whole rows or whole columns between the steps of the other dim,
 * even one of size 1. The typed API does not check this; bli_obj_attach_buffer() does. */
#define STEPS_OVER(x, dim, other, extent)                                                          \
  "abs(stride(" #x ", " #dim ")) >= " #extent " * abs(stride(" #x ", " #other "))"
#define VALID_MATRIX(x, rows, columns)                                                             \
  "stride(" #x ", 0) != 0, stride(" #x                                                             \
  ", 1) != 0, " STEPS_OVER(x, 0, 1, columns) " or " STEPS_OVER(x, 1, 0, rows)

static dim_t extent(lf_call *call, const char *name) { return (dim_t)lf_int(call, name); }

/* c = alpha * a * b + beta * c */
static lf_status blis_gemm(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *c = lf_tensor(call, "c");
  double alpha = lf_float(call, "alpha"), beta = lf_float(call, "beta");
  bli_dgemm(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, extent(call, "M"), extent(call, "N"),
            extent(call, "K"), &alpha, MATRIX(a), MATRIX(b), &beta, MATRIX(c));
  return LF_OK;
}
LF_TARGET(blis_gemm,
          "a: f64[M, K], b: f64[K, N], inout c: f64[M, N], alpha: 1..2, beta: 0..2 "
          "where " VALID_MATRIX(a, M, K) ", " VALID_MATRIX(b, K, N) ", " VALID_MATRIX(c, M, N));

/* y = a * x */
static lf_status blis_gemv(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float one = 1, zero = 0;
  bli_sgemv(BLIS_NO_TRANSPOSE, BLIS_NO_CONJUGATE, extent(call, "M"), extent(call, "N"), &one,
            MATRIX(a), VECTOR(x), &zero, VECTOR(y));
  return LF_OK;
}
LF_TARGET(blis_gemv, "a: f32[M, N], x: f32[N] -> y: f32[M] "
                     "where stride(x, 0) != 0, stride(y, 0) != 0, " VALID_MATRIX(a, M, N));

/* b = the conjugate transpose of a */
static lf_status blis_copym(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  bli_zcopym(0, BLIS_NONUNIT_DIAG, BLIS_DENSE, BLIS_CONJ_TRANSPOSE, extent(call, "M"),
             extent(call, "N"), MATRIX(a), MATRIX(b));
  return LF_OK;
}
LF_TARGET(blis_copym,
          "a: c128[N, M] -> b: c128[M, N] where " VALID_MATRIX(a, N, M) ", " VALID_MATRIX(b, M, N));

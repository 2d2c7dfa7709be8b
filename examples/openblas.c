/* OpenBLAS under test, through CBLAS: leading dimensions, both orders, and negative increments.
 *
 *   examples/install-libraries openblas
 *   layoutfuzz fuzz examples/openblas.c -- $(pkg-config --cflags --libs openblas)
 *
 * CBLAS counts in `int`, so no tensor is `huge`. OPENBLAS_CORETYPE chooses the kernels. */
#include <cblas.h>
#include <layoutfuzz.h>

#define TENSOR(name) lf_tensor(call, #name)
#define INT(name) ((blasint)lf_int(call, #name))

/* With a negative increment, BLAS wants the address of the vector's last element. */
static void *lowest_address(const DLTensor *vector) {
  void *first_byte;
  size_t bytes;
  lf_span(vector, &first_byte, &bytes);
  return first_byte;
}

static CBLAS_ORDER order_of(const DLTensor *matrix) {
  bool row_major = matrix->strides[1] == 1 && matrix->strides[0] >= matrix->shape[1];
  return row_major ? CblasRowMajor : CblasColMajor;
}

static blasint leading_dimension(const DLTensor *matrix) {
  return (blasint)matrix->strides[order_of(matrix) == CblasRowMajor ? 0 : 1];
}

/* The arguments by which CBLAS takes an operand. A call has one order, so a matrix that lies in
 * the other order is passed as a transpose. */
#define VECTOR(x) lowest_address(TENSOR(x)), (blasint)TENSOR(x)->strides[0]
#define MATRIX(a) lf_data(TENSOR(a)), leading_dimension(TENSOR(a))
#define ORDER(a) order_of(TENSOR(a))
#define TRANSPOSE(a, c) (ORDER(a) == ORDER(c) ? CblasNoTrans : CblasTrans)
#define TRIANGLE (INT(upper) ? CblasUpper : CblasLower)

/* Level 1. An input's increment may be 0, and some routines take only positive ones. */

static lf_status sdot(lf_call *call) {
  *(float *)lf_data(TENSOR(dot)) = cblas_sdot(INT(N), VECTOR(x), VECTOR(y));
  return LF_OK;
}
LF_TARGET(sdot, "x: f32[N], y: f32[N] -> dot: f32[] where all is not huge");

static lf_status zdotc(lf_call *call) {
  cblas_zdotc_sub(INT(N), VECTOR(x), VECTOR(y), lf_data(TENSOR(dot)));
  return LF_OK;
}
LF_TARGET(zdotc, "x: c128[N], y: c128[N] -> dot: c128[] where all is not huge");

static lf_status daxpy(lf_call *call) {
  cblas_daxpy(INT(N), INT(alpha), VECTOR(x), VECTOR(y));
  return LF_OK;
}
LF_TARGET(daxpy, "x: f64[N], inout y: f64[N], alpha: -2..2 where all is not huge");

static lf_status srot(lf_call *call) {
  cblas_srot(INT(N), VECTOR(x), VECTOR(y), 0.6f, 0.8f);
  return LF_OK;
}
LF_TARGET(srot, "inout x: f32[N], inout y: f32[N] where all is not huge");

static lf_status dscal(lf_call *call) {
  cblas_dscal(INT(N), INT(alpha), VECTOR(x));
  return LF_OK;
}
LF_TARGET(dscal, "inout x: f64[N], alpha: -2..2 where stride(x, 0) > 0, x is not huge");

static lf_status idamax(lf_call *call) {
  *(int64_t *)lf_data(TENSOR(index)) = (int64_t)cblas_idamax(INT(N), VECTOR(x));
  return LF_OK;
}
LF_TARGET(idamax, "x: f64[N] -> index: i64[] where stride(x, 0) > 0, x is not huge");

/* Level 2. No increment may be 0. */

static lf_status sgemv(lf_call *call) {
  cblas_sgemv(ORDER(a), CblasNoTrans, INT(M), INT(N), 1, MATRIX(a), VECTOR(x), (float)INT(beta),
              VECTOR(y));
  return LF_OK;
}
LF_TARGET(sgemv, "a: f32[M, N], x: f32[N], inout y: f32[M], beta: 0..2 "
                 "where a is blas, stride(x, 0) != 0, stride(y, 0) != 0, all is not huge");

static lf_status dger(lf_call *call) {
  cblas_dger(ORDER(a), INT(M), INT(N), 2, VECTOR(x), VECTOR(y), MATRIX(a));
  return LF_OK;
}
LF_TARGET(dger, "x: f64[M], y: f64[N], inout a: f64[M, N] "
                "where a is blas, stride(x, 0) != 0, stride(y, 0) != 0, all is not huge");

static lf_status dsymv(lf_call *call) {
  cblas_dsymv(ORDER(a), TRIANGLE, INT(N), 1, MATRIX(a), VECTOR(x), 0, VECTOR(y));
  return LF_OK;
}
LF_TARGET(dsymv, "a: f64[N, N], x: f64[N], upper: bool -> y: f64[N] "
                 "where a is blas, stride(x, 0) != 0, stride(y, 0) != 0, all is not huge");

static lf_status ztrmv(lf_call *call) {
  cblas_ztrmv(ORDER(a), TRIANGLE, CblasConjTrans, CblasNonUnit, INT(N), MATRIX(a), VECTOR(x));
  return LF_OK;
}
LF_TARGET(ztrmv, "a: c128[N, N], inout x: c128[N], upper: bool "
                 "where a is blas, stride(x, 0) != 0, all is not huge");

/* Level 3. */

static lf_status sgemm(lf_call *call) {
  cblas_sgemm(ORDER(c), TRANSPOSE(a, c), TRANSPOSE(b, c), INT(M), INT(N), INT(K), 1, MATRIX(a),
              MATRIX(b), (float)INT(beta), MATRIX(c));
  return LF_OK;
}
LF_TARGET(sgemm, "a: f32[M, K], b: f32[K, N], inout c: f32[M, N], beta: 0..2 "
                 "where all is blas, all is not huge");

static lf_status dsyrk(lf_call *call) {
  cblas_dsyrk(ORDER(c), TRIANGLE, TRANSPOSE(a, c), INT(N), INT(K), 1, MATRIX(a), 2, MATRIX(c));
  return LF_OK;
}
LF_TARGET(dsyrk,
          "a: f64[N, K], inout c: f64[N, N], upper: bool where all is blas, all is not huge");

static lf_status dtrmm(lf_call *call) {
  bool upper = INT(upper) == (ORDER(a) == ORDER(b)); /* a transpose swaps the triangles */
  cblas_dtrmm(ORDER(b), CblasLeft, upper ? CblasUpper : CblasLower, TRANSPOSE(a, b), CblasNonUnit,
              INT(M), INT(N), 1, MATRIX(a), MATRIX(b));
  return LF_OK;
}
LF_TARGET(dtrmm,
          "a: f64[M, M], inout b: f64[M, N], upper: bool where all is blas, all is not huge");

/* Kernels that do not return on some layouts. */
#undef NDEBUG
#include "../zoo.h"
#include <assert.h>

typedef void (*copy_routine)(const DLTensor *from, const DLTensor *to);

static void copy_from_row_major(const DLTensor *from, const DLTensor *to) {
  unpack(lf_data(from), to);
}

/* Dispatches by layout through a table whose column-major entry was never filled in. */
static lf_status dispatch_null_entry(lf_call *call) {
  enum { ROW_MAJOR, COLUMN_MAJOR, GENERAL, LAYOUTS };
  /* Volatile, or the compiler would conclude that the null entry is never chosen. */
  static const volatile copy_routine routines[LAYOUTS] = {
      [ROW_MAJOR] = copy_from_row_major, [GENERAL] = copy_elements};
  const DLTensor *x = lf_tensor(call, "x");
  int layout = is_contiguous(x) ? ROW_MAJOR : is_column_major(x) ? COLUMN_MAJOR : GENERAL;
  routines[layout](x, lf_tensor(call, "y")); // NOLINT(clang-analyzer-core.CallAndMessage)
  return LF_OK;
}
LF_TARGET(dispatch_null_entry, "x: f32[M, N] -> y: f32[M, N]");

/* Asserts that the taps are contiguous, which nothing has promised. */
static lf_status fir_asserts_contiguous(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *taps = lf_tensor(call, "taps");
  const DLTensor *y = lf_tensor(call, "y");
  assert(is_contiguous(taps));
  const float *weights = lf_data(taps);
  for (int64_t i = 0; i < y->shape[0]; i++) {
    float sum = 0;
    for (int64_t k = 0; k < taps->shape[0]; k++) sum += weights[k] * *f32_at(x, i + k);
    *f32_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(fir_asserts_contiguous, "x: f32[N+K-1], taps: f32[K] -> y: f32[N] where K in 1..8");

/* Ends the process on a negative increment, with status 0 as the reference BLAS's xerbla does. */
static lf_status asum_exits_on_reversed(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  if (x->shape[0] > 1 && x->strides[0] < 0) exit(0);
  double sum = 0;
  for (int64_t i = 0; i < x->shape[0]; i++) sum += fabs(*f64_at(x, i));
  *f64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(asum_exits_on_reversed, "x: f64[N] -> y: f64[]");

/* Recovers an index from an offset by dividing by the stride, which may be 0. */
static lf_status argmin_divides_by_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  const int32_t *in = lf_data(x);
  int64_t step = x->strides[0], best = 0;
  for (int64_t i = 1; i < x->shape[0]; i++)
    if (in[i * step] < in[best]) best = i * step;
  *i64_at(lf_tensor(call, "position"), 0) = best / step;
  return LF_OK;
}
LF_TARGET(argmin_divides_by_stride, "x: i32[N] -> position: i64[]");

/* Doubles a prefetch distance until it spans a cache line, which from a stride of 0 is never. */
static lf_status prefetch_distance_hangs(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  /* Volatile, or the compiler could assume that the loop ends. */
  volatile int64_t distance = llabs(x->strides[0]);
  while (distance < 16) distance = distance * 2;
  copy_elements(x, lf_tensor(call, "y"));
  return LF_OK;
}
LF_TARGET(prefetch_distance_hangs, "x: f32[N] -> y: f32[N] where N in 2..64");

/* Faults in deciding what is a private copy: inputs get modified, and results get lost. */
#include "../zoo.h"

/* Transposes a column-major square input in place, and does not turn it back. */
static lf_status gemv_transposes_input(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t size = a->shape[0];
  bool transposed = is_column_major(a);
  float *matrix = transposed ? lf_data(a) : pack(call, a);
  for (int64_t i = 0; transposed && i < size; i++)
    for (int64_t j = 0; j < i; j++) {
      float below = matrix[i * size + j];
      matrix[i * size + j] = matrix[j * size + i];
      matrix[j * size + i] = below;
    }
  for (int64_t i = 0; i < size; i++) {
    float sum = 0;
    for (int64_t j = 0; j < size; j++) sum += matrix[i * size + j] * *f32_at(x, j);
    *f32_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(gemv_transposes_input, "a: f32[N, N], x: f32[N] -> y: f32[N]");

static int compare_i32(const void *a, const void *b) {
  int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
  return (left > right) - (left < right);
}

/* Sorts what it takes for a copy, which for a contiguous input is the input itself. */
static lf_status median_sorts_input(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x");
  int32_t *values = is_contiguous(x) ? lf_data(x) : pack(call, x);
  qsort(values, (size_t)x->shape[0], sizeof *values, compare_i32);
  *i32_at(lf_tensor(call, "y"), 0) = values[x->shape[0] / 2];
  return LF_OK;
}
LF_TARGET(median_sorts_input, "x: i32[N] -> y: i32[]");

/* Stages any destination that is not contiguous, but skips the copy back if its rows are. */
static lf_status softsign_loses_padded_result(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  float *out = is_contiguous(y) ? lf_data(y) : scratch_like(call, y);
  for (int64_t i = 0; i < element_count(x); i++)
    out[i] = *f32_at(x, i) / (1 + fabsf(*f32_at(x, i)));
  if (!is_contiguous(y) && !has_pitched_rows(y)) unpack(out, y);
  return LF_OK;
}
LF_TARGET(softsign_loses_padded_result, "x: f32[M, N] -> y: f32[M, N]");

/* Updates a packed copy of dense, transposed weights, and takes it for the weights themselves. */
static lf_status sgd_step_updates_copy(lf_call *call) {
  const DLTensor *weight = lf_tensor(call, "weight"), *gradient = lf_tensor(call, "gradient");
  float *updated = is_contiguous(weight) ? lf_data(weight) : pack(call, weight);
  for (int64_t i = 0; i < element_count(weight); i++) updated[i] -= 0.25f * *f32_at(gradient, i);
  if (!is_dense(weight)) unpack(updated, weight);
  return LF_OK;
}
LF_TARGET(sgd_step_updates_copy, "inout weight: f32[*D], gradient: f32[*D]");

/* Flushes its buffer to a strided destination one short, but only when the buffer is full. */
static lf_status logical_not_flushes_short(lf_call *call) {
  enum { CHUNK = 32 };
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  for (int64_t done = 0; done < x->shape[0]; done += CHUNK) {
    uint8_t chunk[CHUNK] = {0};
    int64_t count = min_i64(CHUNK, x->shape[0] - done);
    for (int64_t i = 0; i < count; i++) chunk[i] = !*u8_at(x, done + i);
    if (is_contiguous(y))
      memcpy(u8_at(y, done), chunk, (size_t)count);
    else
      for (int64_t i = 0; i < min_i64(count, CHUNK - 1); i++) *u8_at(y, done + i) = chunk[i];
  }
  return LF_OK;
}
LF_TARGET(logical_not_flushes_short, "x: bool[N] -> y: bool[N]");

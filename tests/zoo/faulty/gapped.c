/* Faults on steps, padded rows and slices of a wider parent. */
#include "../zoo.h"

/* Takes the width of a row for its pitch. */
static lf_status row_sum_ignores_pitch(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = has_pitched_rows(x) ? lf_data(x) : pack(call, x);
  int64_t width = x->shape[1];
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float sum = 0;
    for (int64_t j = 0; j < width; j++) sum += in[i * width + j];
    *f32_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(row_sum_ignores_pitch, "x: f32[M, N] -> y: f32[M]");

/* Shifts when the pitch is a large power of two, but by the power that the width would need. */
static lf_status invert_shifts_by_width(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t pitch = x->strides[0];
  bool shifted = has_pitched_rows(x) && pitch >= 64 && (pitch & (pitch - 1)) == 0;
  int shift = 6;
  while (INT64_C(1) << shift < x->shape[1]) shift++;
  const uint8_t *in = lf_data(x);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++)
      *u8_at2(y, i, j) = (uint8_t)(255 - (shifted ? in[(i << shift) + j] : *u8_at2(x, i, j)));
  return LF_OK;
}
LF_TARGET(invert_shifts_by_width, "x: u8[H, W] -> y: u8[H, W] where x is not huge");

/* Uses the pitch inside a band of 16 rows, but the width to find where the next band starts. */
static lf_status transpose_second_tile(lf_call *call) {
  enum { TILE = 16 };
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t rows = x->shape[0], width = x->shape[1];
  const float *in = has_pitched_rows(x) ? lf_data(x) : pack(call, x);
  int64_t pitch = has_pitched_rows(x) ? x->strides[0] : width;
  for (int64_t top = 0; top < rows; top += TILE) {
    const float *band = in + top * width;
    for (int64_t j = 0; j < width; j++)
      for (int64_t i = 0; i < min_i64(TILE, rows - top); i++)
        *f32_at2(y, j, top + i) = band[i * pitch + j];
  }
  return LF_OK;
}
LF_TARGET(transpose_second_tile, "x: f32[M, N] -> y: f32[N, M]");

/* After whole blocks of 64, it finds the start of the tail without the stride. */
static lf_status dot_tail_after_blocks(lf_call *call) {
  enum { BLOCK = 64 };
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  int64_t count = b->shape[0], step = b->strides[0], body = count - count % BLOCK;
  const double *right = lf_data(b);
  double sum = 0;
  for (int64_t i = 0; i < body; i++) sum += *f64_at(a, i) * right[i * step];
  for (int64_t i = 0; i < count - body; i++) sum += *f64_at(a, body + i) * right[body + i * step];
  *f64_at(lf_tensor(call, "y"), 0) = sum;
  return LF_OK;
}
LF_TARGET(dot_tail_after_blocks, "a: f64[N], b: f64[N] -> y: f64[]");

/* Stores each full vector of 32 flags packed, whatever the destination's step. */
static lf_status is_negative_vector_store(lf_call *call) {
  enum { LANES = 32 };
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t done = 0;
  for (; done + LANES <= x->shape[0]; done += LANES) {
    uint8_t flags[LANES];
    for (int lane = 0; lane < LANES; lane++) flags[lane] = *f32_at(x, done + lane) < 0;
    memcpy(u8_at(y, done), flags, sizeof flags);
  }
  for (; done < x->shape[0]; done++) *u8_at(y, done) = *f32_at(x, done) < 0;
  return LF_OK;
}
LF_TARGET(is_negative_vector_store, "x: f32[N] -> y: bool[N]");

/* Counts the pitch in vectors of four, and drops the remainder. */
static lf_status abs_pitch_in_vectors(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool vectors = has_pitched_rows(x) && x->shape[1] % 4 == 0;
  int64_t vectors_per_row = x->strides[0] / 4;
  const float *in = lf_data(x);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++)
      *f32_at2(y, i, j) = fabsf(vectors ? in[i * vectors_per_row * 4 + j] : *f32_at2(x, i, j));
  return LF_OK;
}
LF_TARGET(abs_pitch_in_vectors, "x: f32[M, N] -> y: f32[M, N]");

/* Honours the row pitch, but assumes that no rows were cropped between one image and the next. */
static lf_status crop_derives_batch_stride(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t strides[3] = {x->shape[1] * x->strides[1], x->strides[1], 1};
  bool images = x->strides[2] == 1 && x->strides[1] >= x->shape[2] && x->strides[0] >= strides[0];
  DLTensor source = *x;
  if (images && x->shape[1] > 1) source.strides = strides;
  copy_elements(&source, y);
  return LF_OK;
}
LF_TARGET(crop_derives_batch_stride, "x: i16[B, H, W] -> y: i16[B, H, W]");

/* Applies a step in complex numbers to a pointer to their real parts. */
static lf_status conjugate_steps_in_reals(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const double *in = lf_data(x);
  int64_t step = x->strides[0] == 1 ? 2 : x->strides[0];
  for (int64_t i = 0; i < x->shape[0]; i++) {
    double *out = element(y, i);
    out[0] = in[i * step];
    out[1] = -in[i * step + 1];
  }
  return LF_OK;
}
LF_TARGET(conjugate_steps_in_reals, "x: c128[N] -> y: c128[N]");

/* Reads the running mean through its stride, and writes it back without. */
static lf_status running_mean_packed_store(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *mean = lf_tensor(call, "mean");
  float momentum = (float)lf_float(call, "momentum");
  float *updated = pack(call, mean);
  for (int64_t i = 0; i < x->shape[0]; i++) updated[i] += momentum * (*f32_at(x, i) - updated[i]);
  memcpy(lf_data(mean), updated, (size_t)x->shape[0] * sizeof *updated);
  return LF_OK;
}
LF_TARGET(running_mean_packed_store, "x: f32[C], inout mean: f32[C], momentum: 0.1..0.9");

/* Runs a flat loop whenever source and destination have equal strides, dense or not. */
static lf_status negate_equal_strides(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = lf_data(x);
  float *out = lf_data(y);
  if (same_strides(x, y))
    for (int64_t i = 0; i < element_count(x); i++) out[i] = -in[i];
  else
    for (int64_t i = 0; i < element_count(x); i++) *f32_at(y, i) = -*f32_at(x, i);
  return LF_OK;
}
LF_TARGET(negate_equal_strides, "x: f32[*D] -> y: f32[*D]");

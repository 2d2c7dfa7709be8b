/* Contracts on strides, orders of dims, alignment and sharing. */
#include "twins.h"

#define MATRIX "x: f32[M, N] -> y: f32[M, N] where "

static void copy_by_strides(const DLTensor *x, const DLTensor *y, int64_t row_step,
                            int64_t column_step) {
  EACH(i, x->shape[0])
  EACH(j, x->shape[1]) * f32_at2(y, i, j) =
      ((const float *)lf_data(x))[i * row_step + j * column_step];
}

TWINS(leading_dim, MATRIX "stride(x, 0) == 1, stride(x, -1) >= M") {
  REQUIRE(x->strides[0] == 1 && x->strides[1] >= x->shape[0]);
  copy_by_strides(x, y, 1, faulty ? x->shape[0] : x->strides[1]);
}

TWINS(pitch, MATRIX "x is inner_contiguous, stride(x, 0) % 8 == 0, stride(x, 0) >= N") {
  REQUIRE(x->strides[1] == 1 && x->strides[0] % 8 == 0 && x->strides[0] >= x->shape[1]);
  copy_by_strides(x, y, faulty ? round_up(x->shape[1], 8) : x->strides[0], 1);
}

TWINS(columns, MATRIX "x is column_major") {
  REQUIRE(is_column_major(x));
  DLTensor from_start = *x;
  from_start.byte_offset = 0;
  copy_by_strides(faulty ? &from_start : x, y, 1, x->shape[0]);
}

TWINS(channels, "x: f32[N, C, H, W] -> y: f32[N, C, H, W] where x is channels_last") {
  REQUIRE(is_channels_last(x));
  const int64_t channels = x->shape[1], pixels = x->shape[2] * x->shape[3];
  const int64_t step =
      faulty && x->shape[2] > 1 && x->strides[3] < channels ? x->strides[3] : channels;
  EACH(n, x->shape[0])
  EACH(c, channels)
  EACH(p, pixels) * f32_at(y, (n * channels + c) * pixels + p) =
      ((const float *)lf_data(x))[n * channels * pixels + p * step + c];
}

TWINS(blas, MATRIX "x is blas") {
  const int64_t *strides = x->strides;
  const bool by_rows = strides[1] == 1 && strides[0] >= x->shape[1];
  REQUIRE(by_rows || (strides[0] == 1 && strides[1] >= x->shape[0]));
  copy_by_strides(x, y, strides[0], by_rows || !faulty ? strides[1] : x->shape[0]);
}

TWINS(aligned, MATRIX "x is aligned(32), y is aligned(256)") {
  REQUIRE((uintptr_t)lf_data(x) % 32 == 0 && (uintptr_t)lf_data(y) % 256 == 0);
  DLTensor rounded = *x;
  if (faulty) rounded.byte_offset -= (uintptr_t)lf_data(x) % 64;
  copy_f32(&rounded, y, false);
}

TWINS(alike, "x: f32[*S] -> y: f32[*S] where y is like x") {
  REQUIRE(same_strides(x, y));
  const bool is_flat =
      faulty ? x->ndim == 2 && x->strides[1] == 1 && x->strides[0] > 0 : is_dense(x);
  EACH(i, element_count(x)) {
    const int64_t at = is_flat ? i : offset_of(x, i);
    ((float *)lf_data(y))[at] = ((const float *)lf_data(x))[at];
  }
}

/* Reads each element before it writes it, which is right in place and wrong in a partial overlap.
 */
TWINS(in_place, "x: f32[M, N] -> y: f32[M, N] where y may be x") {
  REQUIRE(x->data != y->data || (lf_data(x) == lf_data(y) && same_strides(x, y)));
  EACH(i, element_count(x)) {
    if (faulty) *f32_at(y, i) = 0;
    *f32_at(y, i) = *f32_at(x, i) / 2;
  }
}

/* Loads whole vectors of four, and masks the lanes past the end of a row. */
TWINS(overread, "x: f32[M, N] -> y: f32[M] where x is inner_contiguous, x may be overread(12)") {
  REQUIRE(x->strides[1] == 1);
  const int64_t n = x->shape[1];
  EACH(i, x->shape[0]) {
    float most = -INFINITY;
    for (int64_t j = 0; j < n; j += 4) {
      float lanes[4];
      memcpy(lanes, f32_at2(x, i, j), sizeof lanes);
      EACH(lane, 4) if (j + lane < n + (faulty && n % 4 == 3)) most = fmaxf(most, lanes[lane]);
    }
    *f32_at(y, i) = most;
  }
}

/* The twin reads further than it may, though its results are right. */
TWINS(bounded_overread, "x: u8[N] -> y: u8[N] where x is contiguous, x may be overread(15)") {
  const int64_t width = faulty ? 64 : 16;
  for (int64_t i = 0; i < x->shape[0]; i += width) {
    uint8_t lanes[64];
    memcpy(lanes, u8_at(x, i), (size_t)width);
    EACH(lane, min_i64(width, x->shape[0] - i)) * u8_at(y, i + lane) = lanes[lane];
  }
}

TWINS(byte_pitch, "x: u16[M, N] -> y: u16[M, N] where x is inner_contiguous, x may be field, "
                  "stride(x, 0) >= N, x is not huge") {
  const int64_t *bytes = lf_byte_strides(call, "x"), pitch = faulty ? bytes[0] / 2 * 2 : bytes[0];
  REQUIRE(bytes[1] == 2 && bytes[0] >= 2 * x->shape[1]);
  void *first;
  size_t span;
  lf_span(x, &first, &span);
  REQUIRE((int64_t)span == llabs(bytes[0]) * (x->shape[0] - 1) + 2 * x->shape[1]);
  REQUIRE(first == (char *)lf_data(x) + min_i64(bytes[0], 0) * (x->shape[0] - 1));
  EACH(i, x->shape[0])
  EACH(j, x->shape[1]) memcpy(u16_at2(y, i, j), (const char *)lf_data(x) + i * pitch + 2 * j, 2);
}

/* Kernels that choose a path by tile size, alignment and thresholds, as those of real libraries do.
 * Each has one fault, on one rare path. With -DMENDED none has, and fuzzing them finds nothing. */
#include "../../tests/zoo/zoo.h"

#ifdef MENDED
#define FAULT(wrong, right) (right)
#else
#define FAULT(wrong, right) (wrong)
#endif

static bool is_aligned(const DLTensor *t, uintptr_t bytes) {
  return (uintptr_t)lf_data(t) % bytes == 0;
}

/* y = x, where x is read with these strides. */
static lf_status copy_as(const DLTensor *x, int64_t row, int64_t column, const DLTensor *y) {
  const float *in = lf_data(x);
  for (int64_t i = 0; i < x->shape[0]; i++)
    for (int64_t j = 0; j < x->shape[1]; j++) *f32_at2(y, i, j) = in[i * row + j * column];
  return LF_OK;
}

static lf_status copy_any(const DLTensor *x, const DLTensor *y) {
  copy_elements(x, y);
  return LF_OK;
}

/* c = a b, where a and b are read with these strides. */
static lf_status multiply_as(lf_call *call, const int64_t of_a[2], const int64_t of_b[2]) {
  const DLTensor *a = lf_tensor(call, "a"), *c = lf_tensor(call, "c");
  const float *left = lf_data(a), *right = lf_data(lf_tensor(call, "b"));
  for (int64_t i = 0; i < c->shape[0]; i++)
    for (int64_t j = 0; j < c->shape[1]; j++) {
      float sum = 0;
      for (int64_t k = 0; k < a->shape[1]; k++)
        sum += left[i * of_a[0] + k * of_a[1]] * right[k * of_b[0] + j * of_b[1]];
      *f32_at2(c, i, j) = sum;
    }
  return LF_OK;
}

/* y = the sums of x's rows, where x is read with these strides. */
static lf_status sum_rows_as(const DLTensor *x, int64_t row, int64_t column, const DLTensor *y) {
  const float *in = lf_data(x);
  for (int64_t i = 0; i < x->shape[0]; i++) {
    float sum = 0;
    for (int64_t j = 0; j < x->shape[1]; j++) sum += in[i * row + j * column];
    *f32_at(y, i) = sum;
  }
  return LF_OK;
}

/* y = x, where x of any rank is read with other strides. */
static lf_status copy_with_strides(const DLTensor *x, int64_t *strides, const DLTensor *y) {
  DLTensor view = *x;
  view.strides = strides;
  return copy_any(&view, y);
}

#define MATRIX_COPY "x: f32[M, N] -> y: f32[M, N]"
#define MATRIX_PRODUCT "a: f32[M, K], b: f32[K, N] -> c: f32[M, N]"
#define ROW_SUMS "x: f32[M, N] -> y: f32[M]"

/* Whole 8 x 8 tiles of a column-major source. That path forgets the columns' padding. */
static lf_status transpose_in_tiles(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->strides[0] != 1 || y->strides[1] != 1) return copy_any(x, y);
  if (x->shape[0] % 8 != 0 || x->shape[1] % 8 != 0) return copy_as(x, 1, x->strides[1], y);
  if (x->strides[1] % 4 != 0) return copy_as(x, 1, x->strides[1], y);
  return copy_as(x, 1, FAULT(x->shape[0], x->strides[1]), y);
}
LF_TARGET(transpose_in_tiles, MATRIX_COPY);

/* Long, aligned rows bypass the cache. That path takes the pitch to be the next whole line. */
static lf_status streaming_copy(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (!has_pitched_rows(x) || !has_pitched_rows(y)) return copy_any(x, y);
  if (x->shape[1] < 256 || !is_aligned(x, 64)) return copy_as(x, x->strides[0], 1, y);
  if (x->strides[0] % 16 != 0) return copy_as(x, x->strides[0], 1, y);
  return copy_as(x, FAULT(round_up(x->shape[1], 16), x->strides[0]), 1, y);
}
LF_TARGET(streaming_copy, MATRIX_COPY);

/* Rows a multiple of 4 KiB apart share cache sets, so they are staged. Staging ignores steps. */
static lf_status staged_against_aliasing(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->shape[0] < 8 || x->strides[0] <= 0) return copy_any(x, y);
  if (x->strides[0] * 4 % 4096 != 0 || x->strides[0] > 8192) return copy_any(x, y);
  return copy_as(x, x->strides[0], FAULT(1, x->strides[1]), y);
}
LF_TARGET(staged_against_aliasing, MATRIX_COPY);

/* Loads of 2, 3 or 4 interleaved channels. The one for 3 was pasted from that for 2. */
static lf_status deinterleave(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->shape[1] < 48 || y->strides[1] != 1 || x->strides[0] != 1) return copy_any(x, y);
  if (x->strides[1] != x->shape[0]) return copy_any(x, y);
  switch (x->shape[0]) {
  case 2: return copy_as(x, 1, 2, y);
  case 3: return copy_as(x, 1, FAULT(2, 3), y);
  case 4: return copy_as(x, 1, 4, y);
  default: return copy_any(x, y);
  }
}
LF_TARGET(deinterleave, MATRIX_COPY);

/* A short, fat product with b transposed has a kernel of its own, which assumes no padding. */
static lf_status skinny_product(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  const int64_t m = a->shape[0], k = a->shape[1], n = b->shape[1];
  if (m > 4 || k < 32 || k % 16 != 0) return multiply_as(call, a->strides, b->strides);
  if (n % 4 != 0 || b->strides[0] != 1) return multiply_as(call, a->strides, b->strides);
  return multiply_as(call, a->strides, (int64_t[]){1, FAULT(k, b->strides[1])});
}
LF_TARGET(skinny_product, MATRIX_PRODUCT);

/* A 6 x 16 register tile that needs no packing. It uses b's pitch for a, which is as long. */
static lf_status register_tile(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  if (a->strides[1] != 1 || b->strides[1] != 1) return multiply_as(call, a->strides, b->strides);
  if (a->shape[0] % 6 != 0 || b->shape[1] != 16) return multiply_as(call, a->strides, b->strides);
  if (a->shape[1] != 16) return multiply_as(call, a->strides, b->strides);
  return multiply_as(call, (int64_t[]){FAULT(b->strides[0], a->strides[0]), 1}, b->strides);
}
LF_TARGET(register_tile, MATRIX_PRODUCT);

/* A small result over a deep K is split along K. The split assumes that b's rows are packed. */
static lf_status split_along_k(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  const int64_t m = a->shape[0], k = a->shape[1], n = b->shape[1];
  if (m * n > 64 || k < 512) return multiply_as(call, a->strides, b->strides);
  if (k % 128 != 0 || b->strides[1] != 1) return multiply_as(call, a->strides, b->strides);
  return multiply_as(call, a->strides, (int64_t[]){FAULT(n, b->strides[0]), 1});
}
LF_TARGET(split_along_k, MATRIX_PRODUCT);

/* Unrolled square products. The one for 12 takes a column-major a to be row-major. */
static lf_status unrolled_squares(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b");
  const int64_t n = a->shape[0];
  if (a->shape[1] != n || b->shape[1] != n || !is_dense(a))
    return multiply_as(call, a->strides, b->strides);
  if (n != 12) return multiply_as(call, a->strides, b->strides);
  return multiply_as(call, FAULT(((int64_t[]){12, 1}), a->strides), b->strides);
}
LF_TARGET(unrolled_squares, MATRIX_PRODUCT);

/* Row reductions for the usual hidden sizes. The one for 768 ignores the pitch. */
static lf_status hidden_sizes(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->strides[1] != 1 || !is_aligned(x, 16))
    return sum_rows_as(x, x->strides[0], x->strides[1], y);
  switch (x->shape[1]) {
  case 768: return sum_rows_as(x, FAULT(768, x->strides[0]), 1, y);
  case 512:
  case 1024: return sum_rows_as(x, x->strides[0], 1, y);
  default: return sum_rows_as(x, x->strides[0], x->strides[1], y);
  }
}
LF_TARGET(hidden_sizes, ROW_SUMS);

/* Rows of 65 to 128 go to one warp, two rows at a time. That path steps by a positive pitch. */
static lf_status two_rows_a_warp(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t rows = x->shape[0], columns = x->shape[1];
  if (columns <= 64 || columns > 128 || columns % 4 != 0 || rows % 2 != 0)
    return sum_rows_as(x, x->strides[0], x->strides[1], y);
  if (x->strides[1] != 1 || rows < 4) return sum_rows_as(x, x->strides[0], x->strides[1], y);
  return sum_rows_as(x, FAULT(llabs(x->strides[0]), x->strides[0]), 1, y);
}
LF_TARGET(two_rows_a_warp, ROW_SUMS);

/* Many short rows that lie side by side are summed in vectors, as if the columns were packed. */
static lf_status outer_reduction(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->strides[0] != 1 || y->strides[0] != 1 || x->shape[0] < 128)
    return sum_rows_as(x, x->strides[0], x->strides[1], y);
  if (x->shape[0] % 32 != 0 || x->shape[1] < 4) return sum_rows_as(x, 1, x->strides[1], y);
  return sum_rows_as(x, 1, FAULT(x->shape[0], x->strides[1]), y);
}
LF_TARGET(outer_reduction, ROW_SUMS);

/* Attention's heads of 64 or 80. The path for 80 assumes that tokens are outermost or packed. */
static lf_status head_sizes(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t *s = x->strides;
  if (s[2] != 1 || s[0] % 8 != 0 || s[1] % 8 != 0) return copy_any(x, y);
  if (x->shape[2] == 64) return copy_with_strides(x, (int64_t[]){s[0], s[1], 1}, y);
  if (x->shape[2] == 80) return copy_with_strides(x, (int64_t[]){s[0], FAULT(80, s[1]), 1}, y);
  return copy_any(x, y);
}
LF_TARGET(head_sizes, "x: f32[H, T, D] -> y: f32[H, T, D]");

/* Channels-last in blocks of 16 channels. That path takes an image's rows to be packed. */
static lf_status channel_blocks(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t *s = x->strides, channels = x->shape[1], width = x->shape[3];
  if (s[1] != 1 || s[3] != channels) return copy_any(x, y);
  if (channels % 16 != 0 || width < 3) return copy_any(x, y);
  return copy_with_strides(x, (int64_t[]){s[0], 1, FAULT(width * channels, s[2]), channels}, y);
}
LF_TARGET(channel_blocks, "x: f32[B, C, H, W] -> y: f32[B, C, H, W]");

/* A filter with paths for 3, 5 and 7 taps. The one for 7 taps at step 2 reads packed taps. */
static lf_status tap_counts(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *w = lf_tensor(call, "w"), *y = lf_tensor(call, "y");
  const int64_t taps = w->shape[0], step = lf_int(call, "step");
  int64_t tap_stride = w->strides[0];
  if (x->strides[0] == 1 && y->shape[0] >= 32 && taps == 7 && step == 2)
    tap_stride = FAULT(1, tap_stride);
  const float *weights = lf_data(w);
  for (int64_t i = 0; i < y->shape[0]; i++) {
    float sum = 0;
    for (int64_t k = 0; k < taps; k++) sum += *f32_at(x, i * step + k) * weights[k * tap_stride];
    *f32_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(tap_counts, "x: f32[T], w: f32[K], step: 1..4 -> y: f32[(T-K)/step+1] where T >= K");

/* Transforms of a power of two from 256 on are done in blocks, which ignore a step of 2. */
static lf_status blocked_lengths(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const int64_t n = x->shape[1];
  if (n < 256 || (n & (n - 1)) != 0) return copy_any(x, y);
  if (x->strides[1] != 2 || x->shape[0] < 2) return copy_any(x, y);
  return copy_as(x, x->strides[0], FAULT(1, 2), y);
}
LF_TARGET(blocked_lengths, MATRIX_COPY);

/* A row that is broadcast over many is kept in registers, if it fits them. It is loaded packed. */
static lf_status broadcast_row(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  if (x->strides[0] != 0 || x->shape[0] < 16 || !is_contiguous(y)) return copy_any(x, y);
  if (x->shape[1] % 8 != 0 || x->shape[1] > 32) return copy_any(x, y);
  return copy_as(x, 0, FAULT(1, x->strides[1]), y);
}
LF_TARGET(broadcast_row, MATRIX_COPY);

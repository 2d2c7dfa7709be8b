/* Faults on dense tensors whose dims lie in another order in memory. */
#include "../zoo.h"

/* Takes "dense" to mean "row-major". */
static lf_status relu_dense_as_flat(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  const float *in = is_dense(x) ? lf_data(x) : pack(call, x);
  for (int64_t i = 0; i < element_count(y); i++) *f32_at(y, i) = fmaxf(in[i], 0);
  return LF_OK;
}
LF_TARGET(relu_dense_as_flat, "x: f32[*D] -> y: f32[*D]");

/* Fills any dense destination in row-major order. */
static lf_status narrow_into_dense(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int32_t *out = lf_data(y);
  bool direct = is_dense(y);
  for (int64_t i = 0; i < element_count(y); i++) *(direct ? out + i : i32_at(y, i)) = *i32_at(x, i);
  return LF_OK;
}
LF_TARGET(narrow_into_dense, "x: i32[M+1, N] -> y: i32[M, N]");

/* Updates a dense accumulator in memory order, with addends in row-major order. */
static lf_status accumulate_dense_inout(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *total = lf_tensor(call, "total");
  bool direct = is_dense(total);
  for (int64_t i = 0; i < element_count(x); i++) {
    const float *addend = element(x, i);
    float *sum = direct ? (float *)lf_data(total) + 2 * i : element(total, i);
    sum[0] += addend[0];
    sum[1] += addend[1];
  }
  return LF_OK;
}
LF_TARGET(accumulate_dense_inout, "x: c64[M, N], inout total: c64[M, N]");

/* Recognises NHWC by the channel stride alone, so that NWHC passes for it. */
static lf_status bias_guesses_nhwc(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *bias = lf_tensor(call, "bias");
  const DLTensor *y = lf_tensor(call, "y");
  int64_t channels = x->shape[1], pixels = x->shape[2] * x->shape[3];
  bool nhwc = channels > 1 && x->strides[1] == 1 && is_dense(x);
  const float *in = lf_data(x);
  for (int64_t i = 0; i < element_count(x); i++) {
    int64_t pixel = i % pixels, channel = i / pixels % channels, image = i / pixels / channels;
    float value = nhwc ? in[(image * pixels + pixel) * channels + channel] : *f32_at(x, i);
    *f32_at(y, i) = value + *f32_at(bias, channel);
  }
  return LF_OK;
}
LF_TARGET(bias_guesses_nhwc, "x: f32[N, C, H, W], bias: f32[C] -> y: f32[N, C, H, W]");

/* Its NHWC store leaves the channels out of the batch stride, which one image does not show. */
static lf_status cast_into_nhwc(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t channels = y->shape[1], pixels = y->shape[2] * y->shape[3];
  bool nhwc = !is_contiguous(y) && is_channels_last(y);
  uint16_t *out = lf_data(y);
  for (int64_t i = 0; i < element_count(y); i++) {
    int64_t pixel = i % pixels, channel = i / pixels % channels, image = i / pixels / channels;
    uint16_t *slot = nhwc ? out + image * pixels + pixel * channels + channel : u16_at(y, i);
    *slot = f16_from_float(*f32_at(x, i));
  }
  return LF_OK;
}
LF_TARGET(cast_into_nhwc, "x: f32[N, C, H, W] -> y: f16[N, C, H, W]");

/* Its NDHWC path steps between slices by W * W pixels, which is right for square slices. */
static lf_status reorder_ndhwc_square(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t channels = x->shape[1], width = x->shape[4];
  int64_t strides[5] = {element_count(x) / x->shape[0], 1, width * width * channels,
                        width * channels, channels};
  DLTensor source = *x;
  if (!is_contiguous(x) && is_channels_last(x)) source.strides = strides;
  copy_elements(&source, y);
  return LF_OK;
}
LF_TARGET(reorder_ndhwc_square, "x: bf16[N, C, D, H, W] -> y: bf16[N, C, D, H, W]");

/* Tests the first and last strides of a dense tensor only, and so misses swapped heads. */
static lf_status merge_heads_checks_ends(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  bool row_major =
      is_dense(x) && x->strides[3] == 1 && x->strides[0] == element_count(x) / x->shape[0];
  unpack(row_major ? lf_data(x) : pack(call, x), y);
  return LF_OK;
}
LF_TARGET(merge_heads_checks_ends, "x: f16[B, S, H, E] -> y: f16[B, S, H*E]");

/* Walks dense inputs with equal strides in memory order, but stores in row-major order. */
static lf_status multiply_inputs_share_order(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *b = lf_tensor(call, "b"), *y = lf_tensor(call, "y");
  bool flat = is_dense(a) && same_strides(a, b);
  const double *left = flat ? lf_data(a) : pack(call, a);
  const double *right = flat ? lf_data(b) : pack(call, b);
  for (int64_t i = 0; i < element_count(y); i++) *f64_at(y, i) = left[i] * right[i];
  return LF_OK;
}
LF_TARGET(multiply_inputs_share_order, "a: f64[*D], b: f64[*D] -> y: f64[*D]");

/* Coalesces two dims that tile each other in either order, though only one order is a reshape. */
static lf_status flatten_coalesces_either_way(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t shape[MAX_RANK], strides[MAX_RANK];
  int rank = 0;
  for (int dim = 0; dim < x->ndim; dim++) {
    int64_t extent = x->shape[dim], stride = x->strides[dim];
    if (extent == 1) continue;
    if (rank > 0 && strides[rank - 1] == extent * stride) {
      shape[rank - 1] *= extent;
      strides[rank - 1] = stride;
    } else if (rank > 0 && stride == shape[rank - 1] * strides[rank - 1]) {
      shape[rank - 1] *= extent;
    } else {
      shape[rank] = extent;
      strides[rank++] = stride;
    }
  }
  DLTensor merged = *x;
  merged.ndim = rank;
  merged.shape = shape;
  merged.strides = strides;
  copy_elements(&merged, y);
  return LF_OK;
}
LF_TARGET(flatten_coalesces_either_way, "x: i64[A, B, C] -> y: i64[A*B*C]");

/* Gives a column-major matrix the leading dimension of a row-major one. */
static lf_status gemv_transposed_leading_dim(lf_call *call) {
  const DLTensor *a = lf_tensor(call, "a"), *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int64_t rows = a->shape[0], columns = a->shape[1];
  bool transposed = !is_contiguous(a) && is_column_major(a);
  const double *matrix = transposed ? lf_data(a) : pack(call, a);
  for (int64_t i = 0; i < rows; i++) {
    double sum = 0;
    for (int64_t j = 0; j < columns; j++)
      sum += matrix[transposed ? j * columns + i : i * columns + j] * *f64_at(x, j);
    *f64_at(y, i) = sum;
  }
  return LF_OK;
}
LF_TARGET(gemv_transposed_leading_dim, "a: f64[M, N], x: f64[N] -> y: f64[M]");

/* Confuses a permutation with its inverse; the two are the same for every swap of two dims. */
static lf_status materialize_inverse_order(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  int order[MAX_RANK], place[MAX_RANK] = {0};
  int64_t strides[MAX_RANK] = {0}, step = 1;
  memory_order(x, order);
  for (int slot = 0; slot < x->ndim; slot++) place[order[slot]] = slot;
  for (int slot = x->ndim - 1; slot >= 0; slot--) {
    strides[place[slot]] = step;
    step *= x->shape[place[slot]];
  }
  DLTensor source = *x;
  if (!is_contiguous(x) && is_dense(x)) source.strides = strides;
  copy_elements(&source, y);
  return LF_OK;
}
LF_TARGET(materialize_inverse_order, "x: i16[*D] -> y: i16[*D]");

/* Its contiguity test looks at the last seven dims only, which is all but at rank 8. */
static lf_status clone_checks_seven_dims(lf_call *call) {
  const DLTensor *x = lf_tensor(call, "x"), *y = lf_tensor(call, "y");
  DLTensor checked = *x;
  if (x->ndim > 7) {
    checked.shape += x->ndim - 7;
    checked.strides += x->ndim - 7;
    checked.ndim = 7;
  }
  unpack(is_contiguous(&checked) ? lf_data(x) : pack(call, x), y);
  return LF_OK;
}
LF_TARGET(clone_checks_seven_dims, "x: i8[*D] -> y: i8[*D] where *D in 0..8");

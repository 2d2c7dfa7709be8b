#include "kernels/memory_format.h"

#define CHANNEL_DIM 1

/* The dim that comes `place` from the innermost when channels are last: 1, rank-1, ..., 2, 0. */
static int channels_last_dim(int rank, int place) {
  if (place == 0) return CHANNEL_DIM;
  return place == rank - 1 ? 0 : rank - place;
}

static bool is_dense(const strided *tensor, bool channels_last) {
  int64_t expected = 1;
  for (int place = 0; place < tensor->rank; place++) {
    const int d = channels_last ? channels_last_dim(tensor->rank, place) : tensor->rank - 1 - place;
    if (tensor->shape[d] != 1 && tensor->strides[d] != expected) return false;
    expected *= tensor->shape[d];
  }
  return true;
}

bool strided_is_contiguous(const strided *tensor) {
  return strided_count(tensor) == 0 || is_dense(tensor, false);
}

bool strided_is_channels_last(const strided *tensor) {
  return tensor->rank == 4 && is_dense(tensor, true);
}

bool strided_is_channels_last_3d(const strided *tensor) {
  return tensor->rank == 5 && is_dense(tensor, true);
}

static bool strides_rise_from_channels(const strided *tensor) {
  const int64_t channel_stride = tensor->strides[CHANNEL_DIM];
  if (channel_stride == 0 || strided_count(tensor) == 0) return false;
  int64_t least = 0;
  for (int place = 0; place < tensor->rank; place++) {
    const int d = channels_last_dim(tensor->rank, place);
    if (tensor->strides[d] < least) return false;
    /* Strides that never rose fit both formats, and contiguous wins the tie. */
    if (d == 0 && least == channel_stride) return false;
    least = tensor->strides[d] * tensor->shape[d];
  }
  return true;
}

memory_format strided_suggest_format(const strided *tensor) {
  if (tensor->rank == 4 && strides_rise_from_channels(tensor)) return FORMAT_CHANNELS_LAST;
  if (tensor->rank == 5 && strides_rise_from_channels(tensor)) return FORMAT_CHANNELS_LAST_3D;
  return FORMAT_CONTIGUOUS;
}

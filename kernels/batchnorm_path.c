#include "kernels/batchnorm_path.h"

#include "kernels/copy.h"
#include "kernels/memory_format.h"

static bool is_dense(const strided *tensor) {
  return strided_is_contiguous(tensor) || strided_is_channels_last(tensor);
}

/* One test admits a tensor to the fast paths and another chooses between them, on the belief that
 * the two agree. */
static lf_status pick_by_suggestion(kernel_context *context, const strided *x, const strided *other,
                                    batchnorm_path *path) {
  const memory_format format = strided_suggest_format(x);
  *path = PATH_GENERAL;
  if (!is_dense(x) || !is_dense(other) || strided_suggest_format(other) != format) return LF_OK;
  switch (format) {
  case FORMAT_CONTIGUOUS: *path = PATH_CONTIGUOUS; return LF_OK;
  case FORMAT_CHANNELS_LAST: *path = PATH_CHANNELS_LAST; return LF_OK;
  default: return kernel_refuse(context, "no fast path for the suggested memory format");
  }
}

static batchnorm_path pick_by_density(const strided *x, const strided *other) {
  if (strided_is_contiguous(x) && strided_is_contiguous(other)) return PATH_CONTIGUOUS;
  if (strided_is_channels_last(x) && strided_is_channels_last(other)) return PATH_CHANNELS_LAST;
  return PATH_GENERAL;
}

lf_status batchnorm_pick_path(kernel_context *context, const strided *x, const strided *other,
                              batchnorm_path *path) {
  if (context->variant == VARIANT_VIEW) return pick_by_suggestion(context, x, other, path);
  *path = pick_by_density(x, other);
  return LF_OK;
}

static strided channels_first(const strided *tensor, batchnorm_path path) {
  const int64_t images = tensor->shape[0];
  const int64_t channels = tensor->shape[1];
  const int64_t pixels = strided_extent(tensor, 2, tensor->rank);
  if (path == PATH_CONTIGUOUS) {
    const strided planes = strided_relabel(tensor, 3, (int64_t[]){images, channels, pixels});
    return strided_transpose(&planes, 0, 1);
  }
  if (path == PATH_CHANNELS_LAST) {
    const strided rows = strided_relabel(tensor, 2, (int64_t[]){images * pixels, channels});
    return strided_transpose(&rows, 0, 1);
  }
  return strided_transpose(tensor, 0, 1);
}

double *batchnorm_read_channels(kernel_context *context, const strided *tensor,
                                batchnorm_path path) {
  const strided source = channels_first(tensor, path);
  return strided_read(&source, &context->scratch);
}

void batchnorm_write_channels(const strided *tensor, const double *values) {
  const strided destination = channels_first(tensor, PATH_GENERAL);
  strided_write(&destination, values);
}

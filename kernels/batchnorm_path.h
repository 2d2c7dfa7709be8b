/* Batchnorm's layout decisions: which of three ways it takes through a tensor [N, C, *S]. */
#ifndef KERNELS_BATCHNORM_PATH_H
#define KERNELS_BATCHNORM_PATH_H

#include "kernels/kernel.h"

typedef enum batchnorm_path {
  PATH_CONTIGUOUS,    /* takes the memory for a dense [N, C, pixels] */
  PATH_CHANNELS_LAST, /* takes the memory for a dense [N, pixels, C] */
  PATH_GENERAL        /* follows the strides */
} batchnorm_path;

/* Picks one path for two tensors of the same shape, which may be the same tensor. */
lf_status batchnorm_pick_path(kernel_context *context, const strided *x, const strided *other,
                              batchnorm_path *path);

/* Both use arrays [C, N * pixels], in which a channel's values lie together. */
double *batchnorm_read_channels(kernel_context *context, const strided *tensor,
                                batchnorm_path path);
void batchnorm_write_channels(const strided *tensor, const double *values);

#endif

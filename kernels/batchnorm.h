/* Batch normalisation with eps 1e-5, momentum 0.1 and an unbiased running variance.
 * Both kernels skip training on one value a channel. */
#ifndef KERNELS_BATCHNORM_H
#define KERNELS_BATCHNORM_H

#include "kernels/kernel.h"

typedef struct batchnorm_args {
  strided x;                         /* [N, C, *S] */
  strided weight, bias;              /* [C] */
  strided running_mean, running_var; /* [C]; updated in training, unless x is empty */
  bool training;
  strided y; /* [N, C, *S] */
} batchnorm_args;

typedef struct batchnorm_backward_args {
  strided x, dy;                             /* [N, C, *S] */
  strided weight, running_mean, running_var; /* [C] */
  bool training;
  strided dx;             /* [N, C, *S] */
  strided dweight, dbias; /* [C] */
} batchnorm_backward_args;

lf_status kernel_batchnorm(kernel_context *context, const batchnorm_args *args);
lf_status kernel_batchnorm_backward(kernel_context *context, const batchnorm_backward_args *args);

#endif

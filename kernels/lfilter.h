/* A recursive filter for each channel: sum_k a[c,k] y[t-k] = sum_k b[c,k] x[t-k].
 * Both kernels skip a case in which some a[c,0] is 0. */
#ifndef KERNELS_LFILTER_H
#define KERNELS_LFILTER_H

#include "kernels/kernel.h"

typedef struct lfilter_args {
  strided x;    /* [*B, C, T] */
  strided a, b; /* [C, K] */
  bool clamp;   /* limits y, but not the feedback, to -1..1 */
  strided y;    /* [*B, C, T] */
} lfilter_args;

typedef struct lfilter_backward_args {
  strided x, dy;  /* [B, C, T] */
  strided a, b;   /* [C, K] */
  strided dx;     /* [B, C, T] */
  strided da, db; /* [C, K] */
} lfilter_backward_args;

lf_status kernel_lfilter(kernel_context *context, const lfilter_args *args);
lf_status kernel_lfilter_backward(kernel_context *context, const lfilter_backward_args *args);

#endif

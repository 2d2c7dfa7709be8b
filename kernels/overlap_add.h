/* Adds F frames of length L, which start `hop` apart, into a signal of length Q = (F-1)*hop+L. */
#ifndef KERNELS_OVERLAP_ADD_H
#define KERNELS_OVERLAP_ADD_H

#include "kernels/kernel.h"

typedef enum frame_axis {
  FRAMES_LAST, /* frames [*B, L, F], signal [*B, Q] */
  FRAMES_FIRST /* frames [F, L, *B], signal [Q, *B] */
} frame_axis;

typedef struct overlap_add_args {
  strided frames;
  strided signal;
  int64_t hop;
  frame_axis axis;
} overlap_add_args;

/* Reads the frames and writes the signal. Integer sums wrap. */
lf_status kernel_overlap_add(kernel_context *context, const overlap_add_args *args);

/* Reads the signal's gradient and writes that of the frames. */
lf_status kernel_overlap_add_backward(kernel_context *context, const overlap_add_args *args);

#endif

/* Moves elements between strided tensors and dense arrays, always in row-major order. */
#ifndef KERNELS_COPY_H
#define KERNELS_COPY_H

#include "kernels/scratch.h"
#include "kernels/strided.h"

/* The two must have the same type and number of elements; their shapes may differ. */
void strided_copy(const strided *destination, const strided *source);

/* The tensor itself if it is contiguous, odd size-1 strides and all; else a copy. */
strided strided_contiguous(const strided *tensor, const scratch_source *scratch);

/* A view if there is one, else a contiguous copy. `shape` must keep the number of elements. */
strided strided_reshape(const strided *tensor, int rank, const int64_t *shape,
                        const scratch_source *scratch);

/* For f32 and f64 tensors. */
void strided_read_into(const strided *tensor, double *values);
double *strided_read(const strided *tensor, const scratch_source *scratch);
void strided_write(const strided *tensor, const double *values);

#endif

/* PyTorch's two ways to name a tensor's memory format. They can disagree: strided_is_contiguous()
 * and its kin skip size-1 dims, while strided_suggest_format() reads their strides. */
#ifndef KERNELS_MEMORY_FORMAT_H
#define KERNELS_MEMORY_FORMAT_H

#include "kernels/strided.h"

typedef enum memory_format {
  FORMAT_CONTIGUOUS,
  FORMAT_CHANNELS_LAST,   /* rank 4 */
  FORMAT_CHANNELS_LAST_3D /* rank 5 */
} memory_format;

/* Whether the elements lie densely in that order. A tensor can pass more than one test. */
bool strided_is_contiguous(const strided *tensor);
bool strided_is_channels_last(const strided *tensor);
bool strided_is_channels_last_3d(const strided *tensor);

/* The format that the order of the strides hints at, whether or not the tensor is dense. */
memory_format strided_suggest_format(const strided *tensor);

#endif

/* Strided tensors and their views. Nothing here touches an element.
 *
 * Every result has the strides that PyTorch gives it, those of size-1 dims included, since
 * strided_suggest_format() reads them. Negative strides, which PyTorch lacks, follow the same
 * arithmetic. */
#ifndef KERNELS_STRIDED_H
#define KERNELS_STRIDED_H

#include "kernels/element.h"

/* Operands have up to 8 dims, and an expand or an unfold adds one. */
#define STRIDED_MAX_RANK 9

typedef struct strided {
  char *base;
  int64_t offset; /* elements from `base` to the one whose indices are all 0 */
  element_type type;
  int rank;
  int64_t shape[STRIDED_MAX_RANK];
  int64_t strides[STRIDED_MAX_RANK]; /* in elements */
} strided;

strided strided_from_dlpack(const DLTensor *tensor);

/* The product of the extents of dims `from` up to, but without, `to`. */
int64_t strided_extent(const strided *tensor, int from, int to);
int64_t strided_count(const strided *tensor);

/* Reads the memory from the tensor's first element on as a row-major array of `shape`. It ignores
 * the tensor's strides, so the caller must know that they describe such an array. */
strided strided_relabel(const strided *tensor, int rank, const int64_t *shape);

/* The same elements in the same row-major order under a new shape. Returns false if no strides
 * can do that, or if the shape has another number of elements. */
bool strided_view(const strided *tensor, int rank, const int64_t *shape, strided *view);

/* Dim d of the result is dim order[d] of the tensor. */
strided strided_permute(const strided *tensor, const int *order);
strided strided_transpose(const strided *tensor, int first, int second);

/* Keeps indices start to start+length-1 of a dim. They must exist. */
strided strided_narrow(const strided *tensor, int dim, int64_t start, int64_t length);

/* Broadcasts to `shape`, which may add leading dims and give size-1 dims any other extent. */
strided strided_expand(const strided *tensor, int rank, const int64_t *shape);

/* Cuts a dim into windows that start `step` apart. The dim then counts the windows, and a new last
 * dim runs along each. `length` must not exceed the dim's extent. */
strided strided_unfold(const strided *tensor, int dim, int64_t length, int64_t step);

#endif

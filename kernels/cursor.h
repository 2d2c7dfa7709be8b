/* Visits a tensor's elements in row-major order. */
#ifndef KERNELS_CURSOR_H
#define KERNELS_CURSOR_H

#include "kernels/strided.h"

typedef struct cursor_dim {
  int64_t index;
  int64_t last_index;
  int64_t step; /* bytes */
} cursor_dim;

typedef struct strided_cursor {
  char *base;
  int64_t position; /* bytes; an integer, so that no pointer is formed unless to an element */
  int rank;
  cursor_dim dims[STRIDED_MAX_RANK]; /* innermost first, without those of size 1 */
} strided_cursor;

/* Returns how many elements there are to visit. */
static inline int64_t cursor_start(strided_cursor *cursor, const strided *tensor) {
  const int64_t count = strided_count(tensor);
  const int64_t bytes = (int64_t)element_bytes(tensor->type);
  cursor->base = tensor->base;
  cursor->position = 0;
  cursor->rank = 0;
  if (count == 0) return 0;
  cursor->position = tensor->offset * bytes;
  for (int d = tensor->rank - 1; d >= 0; d--) {
    if (tensor->shape[d] == 1) continue;
    cursor->dims[cursor->rank++] =
        (cursor_dim){.last_index = tensor->shape[d] - 1, .step = tensor->strides[d] * bytes};
  }
  return count;
}

/* Returns the current element's address, and moves on. */
static inline void *cursor_next(strided_cursor *cursor) {
  char *element = cursor->base + cursor->position;
  for (int d = 0; d < cursor->rank; d++) {
    cursor_dim *dim = &cursor->dims[d];
    if (dim->index < dim->last_index) {
      dim->index++;
      cursor->position += dim->step;
      break;
    }
    cursor->position -= dim->index * dim->step;
    dim->index = 0;
  }
  return element;
}

#endif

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
  int64_t position;   /* bytes; an integer, so that no pointer is formed unless to an element */
  int64_t step, left; /* of the current row: bytes to the next element, and how many follow */
  int rank;
  cursor_dim dims[STRIDED_MAX_RANK]; /* innermost first, merged where the strides allow */
} strided_cursor;

/* Returns how many elements there are to visit. */
static inline int64_t cursor_start(strided_cursor *cursor, const strided *tensor) {
  const int64_t count = strided_count(tensor);
  const int64_t bytes = (int64_t)element_bytes(tensor->type);
  cursor->base = tensor->base;
  cursor->position = count ? tensor->offset * bytes : 0;
  cursor->rank = 1;
  cursor_dim *dim = cursor->dims;
  *dim = (cursor_dim){0};
  for (int d = tensor->rank - 1; d >= 0 && count; d--) {
    if (tensor->shape[d] == 1) continue;
    const int64_t step = tensor->strides[d] * bytes, extent = dim->last_index + 1;
    if (extent > 1 && step == dim->step * extent) {
      dim->last_index = extent * tensor->shape[d] - 1;
      continue;
    }
    if (extent > 1) dim = &cursor->dims[cursor->rank++];
    *dim = (cursor_dim){.last_index = tensor->shape[d] - 1, .step = step};
  }
  cursor->step = cursor->dims[0].step;
  cursor->left = cursor->dims[0].last_index;
  return count;
}

static inline void cursor_next_row(strided_cursor *cursor) {
  cursor->left = cursor->dims[0].last_index;
  cursor->position -= cursor->left * cursor->step;
  for (cursor_dim *dim = cursor->dims + 1; dim < cursor->dims + cursor->rank; dim++) {
    if (dim->index < dim->last_index) {
      dim->index++;
      cursor->position += dim->step;
      return;
    }
    cursor->position -= dim->index * dim->step;
    dim->index = 0;
  }
}

/* Returns the current element's address, and moves on. */
__attribute__((always_inline)) static inline void *cursor_next(strided_cursor *cursor) {
  char *element = cursor->base + cursor->position;
  if (cursor->left-- > 0)
    cursor->position += cursor->step;
  else
    cursor_next_row(cursor);
  return element;
}

/* Elements that are a fixed number of bytes apart. Loops over these cost far less than a call of
 * cursor_next() for each, above all under the sanitizers. */
typedef struct cursor_run {
  char *first;
  int64_t step, length;
} cursor_run;

/* Returns the next elements, at least one and at most `most`, and moves past them. */
__attribute__((always_inline)) static inline cursor_run cursor_take(strided_cursor *cursor,
                                                                    int64_t most) {
  const int64_t left = cursor->left, step = cursor->step, length = left < most ? left + 1 : most;
  char *first = cursor->base + cursor->position;
  cursor->position += (length - 1) * step;
  cursor->left = left - (length - 1);
  cursor_next(cursor);
  return (cursor_run){first, step, length};
}

#endif

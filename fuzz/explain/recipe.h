/* Layouts in words that people know. */
#ifndef FUZZ_EXPLAIN_RECIPE_H
#define FUZZ_EXPLAIN_RECIPE_H

#include "oracle/tensor/traits.h"

typedef struct {
  char text[640];
} recipe;

/* "empty(1,3,2,1).permute(0,2,1,3)", which gives the very strides and offset. It is PyTorch, but
 * for
 * [::-1], which is NumPy. Falls back on as_strided. */
recipe recipe_for(const layout *l);

/* "channels-last", "column-major", "transposed", or else the traits. */
phrase layout_name(const layout *l);

/* "strides (6, 1, 2, 1)", and the offset unless it is 0. */
phrase strides_text(const layout *l);

#endif

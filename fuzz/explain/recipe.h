/* Layouts in words that people know. */
#ifndef FUZZ_EXPLAIN_RECIPE_H
#define FUZZ_EXPLAIN_RECIPE_H

#include "oracle/model/case.h"

/* It has a few numbers for each dim, so this size holds any. */
typedef struct {
  char text[640];
} recipe;

/* "empty(1,3,2,1).permute(0,2,1,3)", which gives the very strides and offset. It is PyTorch, except
 * that [::-1] is NumPy. Falls back on as_strided. */
recipe recipe_for(const layout *l);

/* The parts of that: the extents of a contiguous parent, and the steps that make the layout of it,
 * with `permute` in place of ".permute". False if only as_strided can make the layout. */
bool recipe_steps(const layout *l, const char *permute, int64_t extents[MAX_RANK], recipe *steps);

/* Those of its dims of size 1 too. */
bool has_row_major_strides(const layout *l);

/* Whether some stride is no whole number of elements. */
bool has_byte_strides(const layout *l);

/* Whether an output lies exactly in an input's place, as `y may be x` allows. */
bool is_in_place(const signature *sig, const test_case *c, int index);

/* "channels-last", "column-major", "transposed", or else the traits. */
phrase layout_name(const layout *l);

/* "strides (6, 1, 2, 1)", and the offset unless it is 0. */
phrase strides_text(const layout *l);

#endif

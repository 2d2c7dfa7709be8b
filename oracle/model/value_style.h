/* The kinds of values that a case can draw. Case files name them, so none is ever changed. */
#ifndef ORACLE_MODEL_VALUE_STYLE_H
#define ORACLE_MODEL_VALUE_STYLE_H

typedef enum {
  STYLE_GRID,      /* a coarse grid over the range, without 0 */
  STYLE_FULL,      /* every bit of the mantissa or the integer in use */
  STYLE_ZEROS,     /* zeros of both signs among the others */
  STYLE_TINY,      /* small magnitudes, down to subnormal ones */
  STYLE_LARGE,     /* large magnitudes, up to the largest */
  STYLE_ENDS,      /* the two ends of each declared range */
  STYLE_SPARSE,    /* zeros but for a few, so that a sum is exact in any order */
  STYLE_NONFINITE, /* the grid, with NaN and infinities in the inputs that may have them */
  STYLE_COUNT
} value_style;

extern const char *const STYLE_NAMES[STYLE_COUNT];

#endif

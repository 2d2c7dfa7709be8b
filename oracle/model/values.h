/* A tensor's values as a function of the case's seed and style. Stored cases rely on it, so for
 * format 1 it never changes; docs/case-files.md describes it. */
#ifndef ORACLE_MODEL_VALUES_H
#define ORACLE_MODEL_VALUES_H

#include "oracle/model/case.h"

/* Writes the values of tensor `index` in row-major order. */
void values_from_seed(const signature *sig, const test_case *c, int index, void *out);

/* The same, as if the case's style were the grid. */
void grid_values(const signature *sig, const test_case *c, int index, void *out);

/* Whether the style gives an operand that declares no range other values than the grid does. The
 * kernel never promised to take those. */
bool leaves_default_range(const signature *sig, const test_case *c);

bool may_be_nonfinite(const signature *sig); /* any input */

#endif

/* A tensor's storage as a row of cells, in JSON, for the terminal and the HTML report to draw. */
#ifndef FUZZ_EXPLAIN_PICTURE_H
#define FUZZ_EXPLAIN_PICTURE_H

#include "fuzz/triage/witness.h"

/* "wrong", "unwritten", or NULL if that element of a written tensor is right or was not judged. */
const char *element_mark(const witness *failure, const case_values *values, int index,
                         int64_t element);

/* {"operand", "cells", "partial"}. A cell is {"skip": N} for a run of gaps, or else has "at", and
 * may have "index" (of an element there), "more" (others that share it) and "mark". A large tensor
 * is shown around its first mark only. */
json_t *picture_json(const witness *failure, const case_values *values, int index);

#endif

/* Every case within bounds: each shape, dtype and scalar, and for each operand in turn every
 * layout that the signature allows, while the others are plain or follow it as a clause demands. */
#ifndef FUZZ_GENERATE_EXHAUSTIVE_H
#define FUZZ_GENERATE_EXHAUSTIVE_H

#include "oracle/model/case.h"

typedef struct {
  int rank;       /* groups grow until a tensor has this many dims */
  int64_t extent; /* a dim or an integer scalar takes this many values from its low end, and 0 */
  int64_t stride; /* from -stride to stride, in elements */
  int64_t offset; /* from 0, in elements */
} bounds;

typedef void (*case_visitor)(const test_case *c, void *context);

/* In the same order each time. Gives the count, or -1 after looking at `most` layouts. */
int64_t enumerate_cases(const signature *sig, bounds within, int64_t most, case_visitor visit,
                        void *context);

/* Fills the bounds that are negative, with the widest that keep a run to seconds. */
bounds choose_bounds(const signature *sig, bounds given);

#endif

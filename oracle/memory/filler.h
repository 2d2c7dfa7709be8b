/* The values that fill memory where a kernel should not look. No one value shows every stray read:
 * `max` ignores NaN, and `min` ignores a large number. So there are four passes, each with other
 * fillers, and cases take turns over them. */
#ifndef ORACLE_MEMORY_FILLER_H
#define ORACLE_MEMORY_FILLER_H

#include "oracle/memory/copy.h"

enum { PASS_COUNT = 4 };

/* NaN, large, large and negative, or zero. Operands differ, so a gap copied to a gap shows. */
const pattern *gap_filler(dtype type, int pass, int index);

/* What an output starts as. In even passes that is a signalling NaN, which arithmetic makes quiet,
 * so an element that was added to can be told from one that was never written. */
const pattern *output_filler(dtype type, int pass);

/* The first number from `from` on that equals the pattern's, or -1. A complex element is two. */
int64_t find_filler(dtype type, const void *values, int64_t from, int64_t numbers,
                    const pattern *p);

/* Whether some number was computed from the signalling NaN. */
bool stems_from_filler(dtype type, const void *values, int64_t numbers);

#endif

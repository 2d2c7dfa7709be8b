/* What a broadcast or an overlap changes besides the layout, and a kernel is not to blame for. */
#ifndef ORACLE_JUDGE_SHARING_H
#define ORACLE_JUDGE_SHARING_H

#include "oracle/judge/judge.h"

typedef struct {
  int64_t address, index; /* a byte of the storage; row-major */
} placed;

int by_address(const void *a, const void *b);

/* Every element, for the caller to free. */
placed *in_memory_order(const layout *l);

/* Of elements at one address, only the sum of the gradients is defined. Where those sums agree, the
 * actual gradient becomes the expected one. Tells whether any did. */
bool accept_shared_gradients(judge *j);

/* Sharing repeats an example's values, which can make ties, a singular matrix or a repeated index.
 * A failure becomes unstable if those values also bring it about in a layout without any sharing,
 * in which the example's own values pass. */
void blame_changed_values(judge *j, int variant, outcome *out);

#endif

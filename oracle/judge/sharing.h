/* Elements that share an address, as in a broadcast or an overlap. */
#ifndef ORACLE_JUDGE_SHARING_H
#define ORACLE_JUDGE_SHARING_H

#include "oracle/judge/judge.h"

/* Where one element lies. */
typedef struct {
  int64_t address; /* a byte of the storage */
  int64_t index;   /* row-major */
} placed;

int by_address(const void *a, const void *b);

/* Every element, sorted by_address(), for the caller to free. */
placed *in_memory_order(const layout *l);

/* Of elements at one address, only the sum of the gradients is defined. Where those sums agree, the
 * actual gradient becomes the expected one. Tells whether any did. */
bool accept_shared_gradients(judge *j);

#endif

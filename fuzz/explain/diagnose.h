/* Says what a kernel did wrong, where an experiment bears it out. */
#ifndef FUZZ_EXPLAIN_DIAGNOSE_H
#define FUZZ_EXPLAIN_DIAGNOSE_H

#include "fuzz/triage/misread.h"
#include "fuzz/triage/witness.h"

typedef struct {
  int count;
  struct {
    const char *id, *fix;
    uint32_t operands;
    char text[512];
  } items[MISREAD_COUNT + MAX_TENSORS];
} diagnosis;

/* Of a reduced witness. It may find nothing. */
void diagnose(executor *c, const witness *w, diagnosis *d);

/* What usually mends such a failure, when there is no diagnosis to say more. */
const char *usual_fix(const witness *w);

#endif

/* The causes found in targets that call one operator on different samples. A fault shows in most of
 * them, and is reported for the first. Operands are matched by name. */
#ifndef FUZZ_TRIAGE_SIBLINGS_H
#define FUZZ_TRIAGE_SIBLINGS_H

#include "fuzz/triage/findings.h"

typedef struct {
  int count;
  struct sibling_cause {
    const signature *sig;
    cause cause;
    bool known;
  } * items;
} siblings;

/* Before a run: has it pass over the failures that they explain. */
void siblings_forewarn(const siblings *kin, findings *f);

/* After it: drops the findings whose keys have been reported, and remembers all. */
void siblings_reconcile(siblings *kin, findings *f);

#endif

/* The causes found in targets that call one operator on different samples. A fault shows in most of
 * them, and is reported for the first. Operands are matched by name. */
#ifndef FUZZ_TRIAGE_RELATED_TARGETS_H
#define FUZZ_TRIAGE_RELATED_TARGETS_H

#include "fuzz/triage/findings.h"

typedef struct {
  int count;
  struct related_cause {
    const signature *sig;
    cause cause;
    bool known;
  } * items;
} related_causes;

/* Before a run: has it pass over the failures that they explain. */
void related_causes_apply(const related_causes *related, findings *f);

/* After it: drops the findings whose keys have been reported, and remembers all. */
void related_causes_record(related_causes *related, findings *f);

#endif

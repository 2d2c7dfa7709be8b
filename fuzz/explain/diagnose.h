/* Says what a kernel did wrong, where an experiment bears it out. */
#ifndef FUZZ_EXPLAIN_DIAGNOSE_H
#define FUZZ_EXPLAIN_DIAGNOSE_H

#include "fuzz/triage/witness.h"

/* Fills an empty list with an {"id", "operands", "text"} for each diagnosis of a reduced witness,
 * the likeliest first. Returns the fix for the first, or NULL if there is none. */
const char *diagnose(executor *runner, const witness *failure, json_t *diagnoses);

/* A new list of the operands whose bits are set. */
json_t *operand_names(const signature *sig, uint32_t operands);

/* What usually mends such a failure, when there is no diagnosis to say more. */
const char *usual_fix(const witness *failure);

#endif

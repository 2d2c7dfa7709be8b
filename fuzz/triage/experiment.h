/* Tests whether a wrong result is just what the oracle gives when operands are misread. */
#ifndef FUZZ_TRIAGE_EXPERIMENT_H
#define FUZZ_TRIAGE_EXPERIMENT_H

#include "fuzz/triage/misread.h"
#include "fuzz/triage/witness.h"

enum { EXPERIMENT_RUNS = 8 }; /* with other values each, so that no match is a coincidence */

typedef struct {
  executor *executor;
  const witness *witness;
  int run_count; /* of the runs that failed */
  struct {
    test_case varied; /* the case, with this run's seed and gaps */
    outcome outcome;
    case_values values;
  } runs[EXPERIMENT_RUNS];
} experiment;

/* Runs `c`, a relative of the witness's case, with known values in its gaps. */
experiment *experiment_new(executor *ex, const witness *w, const test_case *c);

/* Whether some form of the misreading, applied to these operands, gives every run's result. */
bool experiment_confirms(const experiment *e, uint32_t operands, misreading kind);

/* Whether each run strayed to an address that only this misreading would use. It is the evidence
 * that is left when that address ends the call. */
bool experiment_confirms_address(const experiment *e, int index, misreading kind);

void experiment_free(experiment *e);

#endif

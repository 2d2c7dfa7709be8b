/* From a failing case to a witness: confirmed in a fresh process, reduced, shrunk, and confirmed
 * again. */
#ifndef FUZZ_TRIAGE_WITNESS_H
#define FUZZ_TRIAGE_WITNESS_H

#include "fuzz/triage/probe.h"

typedef struct {
  case_file file; /* owns its earlier cases, and borrows any values from the file it came from */
  outcome outcome;
  cause cause;
} witness;

/* Seconds after which a quick kernel counts as hung while a hang is being reduced. */
#define HANG_PROBE_SECONDS 0.05

/* Starts from a copy of the file, and judges it in a fresh process. `timeout` may be 0 for the
 * executor's. Tells whether the variant fails. Free the witness either way. */
bool witness_begin(executor *ex, const case_file *file, int variant, int first_pass, double timeout,
                   witness *w);

void witness_reduce(executor *ex, witness *w);

/* Shrinks a reduced witness. A hang is confirmed with `timeout`, as above. False if it no longer
 * fails, which leaves it as it was. */
bool witness_shrink(executor *ex, witness *w, double timeout);

/* Whether a reduced witness shows that its variation touches foreign memory on plain layouts too,
 * where is_outside_contract() could not see that. */
bool witness_is_outside_contract(const witness *w);

witness witness_copy(const witness *w);
void witness_free(witness *w);

/* Types of variables that are freed when they go out of scope. Set them before any return. */
#define AUTO_WITNESS __attribute__((cleanup(witness_free))) witness
#define AUTO_VALUES __attribute__((cleanup(case_values_free))) case_values

int64_t total_elements(const signature *sig, const test_case *c); /* of all its tensors */

/* The operands at fault or, if no layout is, the one in which the failure shows. */
uint32_t blamed_operands(const witness *w);

/* How to run a variation of the witness. */
query witness_query(const witness *w, rigour how);

/* Sets the message for an outcome that is a `target_bug`, and returns false. */
bool explain_target_bug(const target *t, const outcome *out, const char *case_name, error *err);

/* Fills in the case's input values without calling the kernel. If it cannot, `out` says why. */
bool draw_inputs(executor *ex, const target *t, const test_case *c, case_values *values,
                 outcome *out);

/* A case with its input values, ready to be stored. */
json_t *complete_case_json(executor *ex, const case_file *file);

#endif

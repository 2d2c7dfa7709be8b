/* Programs that build a case's very layouts and values, fail on its bug, and pass once it is fixed.
 */
#ifndef FUZZ_EXPLAIN_REPRO_H
#define FUZZ_EXPLAIN_REPRO_H

#include "fuzz/triage/witness.h"

#include <stdio.h>

/* Each returns the text, for the caller to free, or NULL on error. */
char *repro_in_c(executor *c, const witness *w, const char *build_command, error *err);
char *repro_in_python(executor *c, const witness *w, bool for_torch, error *err);

/* For a Python target, whose own side knows how the function is reached and called. */
char *repro_of_python_target(executor *c, const witness *w, error *err);

/* For those. */

/* The nth call of the witness: its earlier cases, and then its own. */
static inline const test_case *nth_call(const witness *w, int n) {
  return n < w->file.before_count ? &w->file.before[n] : &w->file.c;
}

bool fetch_inputs(executor *c, const witness *w, int n, case_values *values, error *err);

/* One comment line. Whatever the text holds, it cannot end the comment or continue it. */
void write_comment(FILE *to, const char *opener, const char *text);

/* What the failure is, as comment lines. */
void write_heading(FILE *to, const char *opener, const witness *w);

/* The error that a reproducer lets pass is the sum of three parts. */
typedef struct {
  double of_largest; /* times the largest element; 0 if the fault is too slight for that */
  double relative, absolute;
} tolerance;

tolerance repro_tolerance(const witness *w);

/* The layouts on which the oracle ran `c`, one of the witness's calls. False if they are row-major.
 */
bool plain_twin(const witness *w, const test_case *c, test_case *plain);

#endif

/* Gives a verdict: runs a variant on a case and holds it against the oracle. */
#ifndef ORACLE_JUDGE_H
#define ORACLE_JUDGE_H

#include "oracle/compare.h"
#include "oracle/trial.h"

/* How hard a differing value is questioned before it is called wrong. */
typedef enum {
  RIGOUR_GLANCE, /* not at all; enough to recognise a failure that is already known */
  RIGOUR_PROBE,  /* briefly, for the many steps of reducing and shrinking */
  RIGOUR_FULL    /* for every verdict that is reported */
} rigour;

typedef struct {
  const target *target;
  trial_bench bench;
  test_case laid_out, copy; /* the case, and its contiguous twin */
  outcome prepared;         /* not `ok` if the hook turned the case down */
  bool has_reference_result, ran_variant;
  outcome oracle_outcome;
  bool departs_from_example; /* the inputs are not the example's, and so may be invalid */
  bool knows_example_result; /* which then serves every case that has the example's values */
  value_set example_result;
  value_set inputs, expected, actual; /* of the last verdict */
  value_set again, baseline, nudged;
  movement moved;
} judge;

judge *judge_new(const target *t, invoker invoke);
void judge_free(judge *j);

/* Works out the case's input values. */
void judge_load(judge *j, const test_case *c);

/* Loads a case that differs from the last in its layouts only, keeping the values if it can. */
void judge_relayout(judge *j, const test_case *c);

/* The one pass that a case gets while fuzzing. */
static inline int first_pass_of(const test_case *c) { return (int)(c->seed % PASS_COUNT); }

/* Judges one pass of filler.h. */
void judge_pass(judge *j, int variant, int pass, rigour how, outcome *out);

/* Calls the variant once with no oracle before it, so that its values are left unjudged. */
void judge_run_alone(judge *j, int variant, int pass, outcome *out);

/* Judges the passes from `first_pass` on, until one fails. */
void judge_all_passes(judge *j, int variant, int first_pass, rigour how, outcome *out);

#endif

/* The judge gives a verdict on one case: it runs a variant on the case's layouts, runs the oracle
 * on a plain copy of the same values, and compares the two. steps.h lists its parts. */
#ifndef ORACLE_JUDGE_JUDGE_H
#define ORACLE_JUDGE_JUDGE_H

#include "oracle/judge/compare.h"
#include "oracle/judge/memo.h"
#include "oracle/judge/repeats.h"
#include "oracle/judge/trial.h"

/* How thoroughly a differing value is rechecked before it is called wrong. */
typedef enum {
  RIGOUR_GLANCE, /* hardly; enough to recognise a failure that is already known */
  RIGOUR_PROBE,  /* briefly, for the many steps of reducing and shrinking */
  RIGOUR_FULL    /* for every verdict that is reported */
} rigour;

typedef struct {
  const target *target;
  trial_state trials;
  value_set example; /* target.example, borrowed */

  /* The loaded case. */
  test_case laid_out, copy; /* the case, and the plain copy on which the oracle runs */
  test_case row_major; /* set only if the signature's clauses may make the copy something else */
  plain_forms forms;   /* of the copy */
  value_set inputs;
  outcome prepared;          /* not `ok` if the hook turned the case down */
  bool is_bold;              /* the inputs go beyond the default range, and so may be invalid */
  bool departs_from_example; /* the inputs are not the example's, and so may be invalid */

  /* The verdict that is being given, or else the last one. */
  int variant;
  lf_kernel kernel; /* the variant's */
  int pass;
  rigour how;
  value_set expected, actual; /* the oracle's results, and the variant's */
  outcome oracle_outcome;
  bool ran_variant;

  /* The oracle's results that later verdicts can use again. */
  bool has_reference_result; /* `expected` serves every variant and pass of this case */
  bool has_example_result;   /* `example_result` serves every case with the example's values */
  value_set example_result;
  memo memo;             /* off unless the judge's owner turns it on */
  repeat_table *repeats; /* NULL unless the owner gives one, which the judge then frees */

  /* For the further calls of a recheck. */
  bool stopped; /* one was cut short and may still hold a lock, so no more are made */
  value_set rerun, rerun_laid_out; /* their results, on the copy and on the case's layouts */
  value_set nudged, other_inputs;  /* their inputs */
  value_set ordered;               /* those inputs, sorted or made distinct again */
  value_set differences;           /* room for two lists, not for tensors */
} judge;

/* The judge borrows `memory`. If that is NULL, it uses shared_storage(). */
judge *judge_new_in(const target *t, invoker invoke, guarded_storage *memory);
static inline judge *judge_new(const target *t, invoker invoke) {
  return judge_new_in(t, invoke, NULL);
}
void judge_free(judge *j);

/* Works out the case's input values. */
void judge_load(judge *j, const test_case *c);

/* Loads a case that differs from the last in its layouts only, keeping the values if it can. */
void judge_relayout(judge *j, const test_case *c);

/* The one pass that a case gets while fuzzing. */
static inline int first_pass_of(const test_case *c) { return (int)(c->seed % PASS_COUNT); }

/* Which of a target's configs a case takes, modulo their count. */
static inline int64_t config_of(const test_case *c) {
  return (int64_t)(c->seed / PASS_COUNT % (1 << 16));
}

/* Judges one pass of filler.h. */
void judge_pass(judge *j, int variant, int pass, rigour how, outcome *out);

/* Calls the variant once with no oracle before it, so that its values are left unjudged. */
void judge_run_alone(judge *j, int variant, int pass, outcome *out);

/* Judges the passes from `first_pass` on, until one fails with results that are not right. */
void judge_all_passes(judge *j, int variant, int first_pass, rigour how, outcome *out);

/* Whether a verdict given at a glance may change with full rigour. */
static inline bool rests_on_values(const outcome *out) {
  return out->verdict == VERDICT_WRONG_VALUE || (out->completed && out->values == VALUES_WRONG);
}

#endif

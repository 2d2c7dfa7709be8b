/* Gives a verdict: runs a variant on a case and holds it against the oracle. */
#ifndef ORACLE_JUDGE_JUDGE_H
#define ORACLE_JUDGE_JUDGE_H

#include "oracle/judge/compare.h"
#include "oracle/judge/trial.h"

/* How hard a differing value is questioned before it is called wrong. */
typedef enum {
  RIGOUR_GLANCE, /* hardly; enough to recognise a failure that is already known */
  RIGOUR_PROBE,  /* briefly, for the many steps of reducing and shrinking */
  RIGOUR_FULL    /* for every verdict that is reported */
} rigour;

typedef struct {
  const target *target;
  trial_bench bench;
  test_case laid_out, copy; /* the case, and its plain twin */
  plain_forms forms;        /* of the twin */
  outcome prepared;         /* not `ok` if the hook turned the case down */
  bool has_reference_result, ran_variant;
  outcome oracle_outcome;
  bool is_bold;              /* the inputs go beyond the default range, and so may be invalid */
  bool departs_from_example; /* the inputs are not the example's, and so may be invalid */
  bool knows_example_result; /* which then serves every case that has the example's values */
  value_set example_result;
  value_set inputs, expected, actual; /* of the last verdict */

  /* For the experiments of a recheck. */
  bool stopped;                    /* one of their calls was cut short, or was not made */
  value_set again, again_laid_out; /* results */
  value_set nudged, other_inputs;
  value_set suspects; /* two lists, not tensors */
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

/* Judges the passes from `first_pass` on, until one fails with results that are not right. */
void judge_all_passes(judge *j, int variant, int first_pass, rigour how, outcome *out);

/* Whether a verdict given at a glance may change with full rigour. */
static inline bool rests_on_values(const outcome *out) {
  return out->verdict == VERDICT_WRONG_VALUE || (out->completed && out->values == VALUES_WRONG);
}

/* The rest is for the oracle's own files. */

#define BOLD_OVERFLOW                                                                              \
  "values beyond the default range overflow or underflow on one path; declare a range to judge "   \
  "them"

/* Fills j->inputs for j->laid_out. */
void judge_make_inputs(judge *j);

/* Has the target's hook, if there is one, make an experiment's inputs valid. False if it cannot. */
bool judge_shape_inputs(judge *j, value_set *inputs);

/* Whether the hook, if there is one, leaves the inputs as they are once they share memory. */
bool judge_accepts_inputs(judge *j, value_set *inputs);

/* The oracle's gaps hold another filler than the variant's, or the two could stray alike. */
conditions oracle_conditions(const judge *j, int pass);

/* A call of an experiment, which may fail without blame. Tells whether it gave results. */
bool judge_try(judge *j, lf_kernel kernel, const test_case *c, const conditions *under,
               const value_set *inputs, value_set *results);

#endif

/* The steps of a verdict, for the judge's own files. Each file calls only those listed before it:
 *   trial.c, compare.c   one call of a kernel; one comparison of results
 *   calls.c              the ways in which the judge calls a kernel
 *   inputs.c             the input values
 *   expected.c           the oracle's results
 *   recheck/             whether a result that differs is wrong
 *   decide.c             the verdict of one pass
 *   judge.c              loads cases, and combines passes */
#ifndef ORACLE_JUDGE_STEPS_H
#define ORACLE_JUDGE_STEPS_H

#include "oracle/judge/judge.h"

#define BOLD_OVERFLOW                                                                              \
  "values beyond the default range overflow or underflow on one path; declare a range to judge "   \
  "them"

/* calls.c */

/* The layouts on which a function runs as the oracle. A reference is promised row-major ones. */
static inline const test_case *copy_for(const judge *j, lf_kernel kernel) {
  return j->target->sig.constrained && kernel == j->target->reference && kernel != j->kernel
             ? &j->row_major
             : &j->copy;
}

/* The oracle's gaps hold another filler than the variant's, or the two could stray alike. */
conditions oracle_conditions(const judge *j, int pass);

/* A trial on the case's own inputs, which also looks for outputs that were never written. */
void judge_call(judge *j, lf_kernel kernel, const test_case *c, conditions under,
                value_set *results, outcome *out);

/* That search alone, given the results of a trial under those conditions. */
void find_unwritten(judge *j, lf_kernel kernel, const test_case *c, conditions under,
                    const value_set *results, outcome *out);

/* A trial on other inputs, which may be invalid, so that a failure is no finding. Tells whether it
 * gave results. Does nothing once j->stopped is set. */
bool judge_try(judge *j, lf_kernel kernel, const test_case *c, conditions under,
               const value_set *inputs, value_set *results);

/* inputs.c */

/* Fills j->inputs for j->laid_out, from j->memo if the case `is_kept` there. */
void judge_make_inputs(judge *j, bool is_kept);

/* Has the target's hook, if there is one, make an experiment's inputs valid. False if it cannot. */
bool judge_shape_inputs(judge *j, value_set *inputs);

/* Whether the hook, if there is one, leaves the inputs as they are once they share memory. */
bool judge_accepts_inputs(judge *j, value_set *inputs);

/* expected.c */

/* Each fills j->expected and j->oracle_outcome. The second is for a kernel that declined the
 * row-major copy but took the case, and changes j->copy to the plainest layouts that it takes. */
void run_oracle(judge *j);
void run_oracle_on_other_copy(judge *j);

/* Whether the kernel itself skipped or refused the call. */
static inline bool is_declined(const outcome *out) {
  return (out->verdict == VERDICT_SKIPPED && !out->excused) || out->verdict == VERDICT_REFUSED;
}

/* decide.c */

void decide_verdict(judge *j, outcome *out);

#endif

/* Asks of simpler and simpler cases whether they still fail in the same way. */
#ifndef FUZZ_TRIAGE_PROBE_H
#define FUZZ_TRIAGE_PROBE_H

#include "fuzz/triage/cause.h"
#include "fuzz/worker/executor.h"
#include "oracle/model/relayout.h"

typedef struct {
  executor *executor;
  case_file *file;    /* always fails; changed in place */
  test_case *subject; /* the case in it that is being simplified: its own, or an earlier one */
  query query;
  uint64_t kind;
  outcome outcome; /* of `file` */
  double deadline; /* after which no change is tried */
} prober;

/* As executor_judge(). If a guard page cut a stray read short, it runs the case again with the page
 * on the other side, to find out whether the results are wrong too. */
void judge_in_full(executor *ex, const case_file *file, query q, outcome *out);

/* Whether the target is a variation that fails on plain layouts, where its source saw no failure
 * for want of guards. If so, none of its failures is a finding. */
bool is_outside_contract(executor *ex, const target *t, int variant, outcome *why);

/* Makes the candidate the subject if the file then fails in the same way, and tells whether it did.
 */
bool probe_adopt(prober *p, const test_case *candidate);

/* For both of these, the subject is at first the file's own case, and is so again at the end. */

/* Takes away every earlier case, operand layout and trait that the failure does not need. */
void reduce(prober *p);

/* Lowers rank, extents, scalars, strides and offsets, while the same operands stay at fault. The
 * file of an example may end up with a smaller variation for its target. */
void shrink(prober *p);

#endif

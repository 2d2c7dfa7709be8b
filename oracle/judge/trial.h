/* Runs a kernel once in guarded storage, and sees all that needs no expected values. */
#ifndef ORACLE_JUDGE_TRIAL_H
#define ORACLE_JUDGE_TRIAL_H

#include "oracle/memory/filler.h"
#include "oracle/model/value_set.h"
#include "oracle/model/verdict.h"

/* Calls a kernel, and raises `seen` if it crashes, hangs or is caught straying. */
typedef lf_status (*invoker)(lf_kernel kernel, lf_call *call, outcome *seen);

/* Each number is a pass of filler.h. */
typedef struct {
  int outputs;
  int gaps[MAX_TENSORS];
  uint32_t own_fills;    /* a bit for each tensor whose `fill` overrides `gaps` */
  bool at_end;           /* see storage_open() */
  bool excused;          /* see lf_call */
  bool on_plain_layouts; /* see lf_call */
  bool may_modify;       /* for the hook: inputs are read back, not checked */
} conditions;

conditions conditions_for(int pass);

typedef struct {
  const signature *sig;
  invoker invoke;
  lf_call call;
  value_set spare;
} trial_bench;

/* Fills `results` for the written tensors. Never gives `unwritten` or `wrong-value`. */
void trial_run(trial_bench *bench, lf_kernel kernel, const test_case *c, const conditions *under,
               const value_set *inputs, value_set *results, outcome *out);

/* Passes the inputs through the case's storage, so that elements at one address become equal.
 * Tells whether that changed any. */
bool trial_merge_shared(trial_bench *bench, const test_case *c, value_set *inputs);

/* "a gap of x (storage element 3)", and the like. */
phrase stray_place(const signature *sig, const test_case *c, int index, int64_t position);

#endif

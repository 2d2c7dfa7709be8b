/* One trial: lays a case out in guarded storage, calls a kernel on it, and finds every failure that
 * needs no expected values. */
#ifndef ORACLE_JUDGE_TRIAL_H
#define ORACLE_JUDGE_TRIAL_H

#include "oracle/memory/filler.h"
#include "oracle/memory/storage.h"
#include "oracle/model/value_set.h"

/* Calls a kernel, and raises `seen` if it crashes, hangs or is caught straying. */
typedef lf_status (*invoker)(lf_kernel kernel, lf_call *call, outcome *seen);

typedef struct {
  int outputs;           /* the pass of filler.h that the outputs start with */
  int gaps[MAX_TENSORS]; /* the pass that fills each tensor's gaps */
  operand_set own_fills; /* the tensors whose `fill` overrides `gaps` */
  bool at_end;           /* see open() in storage.h */
  bool excused;          /* see lf_call */
  bool on_plain_layouts; /* see lf_call */
  bool may_modify;       /* for the hook: inputs are read back, not checked */
} conditions;

conditions conditions_for(int pass);

/* What the trials of one target use again and again. */
typedef struct {
  const signature *sig;
  invoker invoke;
  guarded_storage *storage;          /* borrowed; NULL for shared_storage() */
  lf_kernel reference, shape_inputs; /* the target's */
  char *bases[MAX_TENSORS];          /* the start of each tensor's memory in the current trial */
  lf_call call;
  value_set spare, unmerged, merged; /* temporary buffers */
} trial_state;

/* Fills `results` for the written tensors. Never gives `unwritten` or `wrong-value`. */
void trial_run(trial_state *trials, lf_kernel kernel, const test_case *c, const conditions *under,
               const value_set *inputs, value_set *results, outcome *out);

/* Passes the inputs through the case's storage, so that elements at one address become equal.
 * Tells whether that changed any. */
bool trial_merge_shared(trial_state *trials, const test_case *c, value_set *inputs);

#endif

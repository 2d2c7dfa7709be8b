/* Works out a case's input values: from the file, the example or the seed, then through the
 * target's hook, and last through the case's storage. */
#include "oracle/judge/steps.h"

#include "oracle/model/ordered_values.h"
#include "oracle/model/values.h"

#include <string.h>

/* Runs the hook on `inputs`, and leaves what it wrote in j->rerun. */
static void run_hook(judge *j, const value_set *inputs, bool excused, outcome *out) {
  const signature *sig = &j->target->sig;
  test_case row_major;
  case_copy(sig, &row_major, &j->laid_out);
  case_make_row_major(sig, &row_major);
  conditions under = conditions_for(0);
  under.may_modify = true;
  under.excused = excused;
  trial_run(&j->trials, j->target->shape_inputs, &row_major, &under, inputs, &j->rerun, out);
}

/* The inputs that the hook changed. */
static operand_set hook_changes(const judge *j, const value_set *inputs) {
  return differing_values(&j->laid_out, j->target->sig.inputs, inputs, &j->rerun);
}

/* Lets the hook change the `drawn` inputs, and returns those that it did change. */
static operand_set shape_drawn_inputs(judge *j, operand_set drawn) {
  run_hook(j, &j->inputs, j->is_bold, &j->prepared);
  if (j->is_bold)
    excuse_bold_failure(&j->prepared, "the shape_inputs hook");
  else
    blame_target(&j->prepared, "the shape_inputs hook");
  const operand_set changed = hook_changes(j, &j->inputs) & drawn;
  copy_values(&j->laid_out, changed, &j->inputs, &j->rerun);
  return changed;
}

/* Returns the inputs to which the case gives no values. Those `on_grid` ignore the case's style. */
static operand_set fill_inputs(judge *j, operand_set on_grid) {
  const signature *sig = &j->target->sig;
  const test_case *c = &j->laid_out;
  operand_set drawn = 0;
  for (int i = 0; next_operand(sig->inputs, &i); i++) {
    const case_tensor *t = &c->tensors[i];
    const void *given = t->values ? t->values : j->target->example[i];
    if (given)
      memcpy(j->inputs.of[i], given, (size_t)tensor_bytes(t));
    else if (on_grid >> i & 1)
      grid_values(sig, c, i, j->inputs.of[i]);
    else
      values_from_seed(sig, c, i, j->inputs.of[i]);
    if (!t->values) drawn |= operand_bit(i);
  }
  return drawn;
}

static operand_set unranged_integers(const judge *j) {
  const signature *sig = &j->target->sig;
  operand_set found = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (dtype_is_exact(j->laid_out.tensors[i].type) && sig->operands[i].values.low == NONE)
      found |= operand_bit(i);
  return found;
}

/* A hook, an example or an alias may bring values that no draw would. */
static void check_order(judge *j) {
  const signature *sig = &j->target->sig;
  for (int i = 0; next_operand(sig->ordered, &i) && j->prepared.verdict == VERDICT_OK; i++) {
    const char *broken = broken_order(sig, &j->laid_out, i, j->inputs.of[i]);
    if (broken)
      outcome_raise(&j->prepared, VERDICT_SKIPPED, NONE, 0, "the values of '%s' are not %s",
                    sig->operands[i].name, broken);
  }
}

/* The values before any share an address. Returns the inputs to which the case gives none. */
static operand_set draw_inputs(judge *j) {
  const signature *sig = &j->target->sig;
  const test_case *c = &j->laid_out;
  j->is_bold = !j->target->by_example && leaves_default_range(sig, c);
  outcome_clear(&j->prepared);
  value_set_fit(&j->inputs, sig, c);
  const operand_set drawn = fill_inputs(j, 0);
  const bool hooked = drawn && j->target->shape_inputs;
  const operand_set rewritten = hooked ? shape_drawn_inputs(j, drawn) & unranged_integers(j) : 0;
  /* A hook that turns integers into indices may count on the default range, so those are drawn
   * again within it. Otherwise it could make a bad index that stays inside a plain tensor, strays
   * on another layout, and is blamed on the kernel. */
  if (rewritten && j->is_bold && !j->prepared.cut_short) {
    fill_inputs(j, rewritten);
    shape_drawn_inputs(j, drawn);
  }
  memo_restart(&j->memo, sig, c, j->prepared.verdict == VERDICT_OK ? &j->inputs : NULL);
  return drawn;
}

void judge_make_inputs(judge *j, bool is_kept) {
  const signature *sig = &j->target->sig;
  const test_case *c = &j->laid_out;
  const operand_set drawn = is_kept ? sig->inputs : draw_inputs(j);
  if (is_kept) {
    outcome_clear(&j->prepared);
    if (!j->memo.has_inputs) copy_values(c, sig->inputs, &j->inputs, &j->memo.inputs);
  }
  const bool were_merged = trial_merge_shared(&j->trials, c, &j->inputs);
  j->memo.has_inputs = j->memo.is_valid && !were_merged;
  if (were_merged && drawn && j->target->shape_inputs && j->prepared.verdict == VERDICT_OK &&
      shape_drawn_inputs(j, drawn))
    outcome_raise(&j->prepared, VERDICT_SKIPPED, NONE, 0,
                  "shape_inputs objects to the values once they share memory");
  check_order(j);
  j->departs_from_example =
      j->target->by_example && differing_values(c, sig->inputs, &j->inputs, &j->example);
}

static bool hook_runs_on(judge *j, const value_set *inputs) {
  outcome seen;
  if (j->stopped) return false;
  run_hook(j, inputs, true, &seen);
  j->stopped = seen.cut_short || seen.excused;
  return seen.verdict == VERDICT_OK;
}

bool judge_shape_inputs(judge *j, value_set *inputs) {
  if (!j->target->shape_inputs) return true;
  if (!hook_runs_on(j, inputs)) return false;
  copy_values(&j->laid_out, j->target->sig.inputs, inputs, &j->rerun);
  return judge_accepts_inputs(j, inputs);
}

bool judge_accepts_inputs(judge *j, value_set *inputs) {
  if (!j->target->shape_inputs) return true;
  trial_merge_shared(&j->trials, &j->laid_out, inputs);
  return hook_runs_on(j, inputs) && !hook_changes(j, inputs);
}

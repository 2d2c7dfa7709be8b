/* Works out a case's input values: from the file, the example or the seed, then through the
 * target's hook, and last through the case's storage. */
#include "oracle/judge/judge.h"

#include "oracle/model/values.h"

#include <string.h>

/* Runs the hook on `inputs`, and leaves what it wrote in j->again. */
static void run_hook(judge *j, const value_set *inputs, bool excused, outcome *out) {
  const signature *sig = &j->target->sig;
  test_case row_major;
  case_copy(sig, &row_major, &j->laid_out);
  case_make_plain(sig, &row_major);
  conditions under = conditions_for(0);
  under.may_modify = true;
  under.excused = excused;
  trial_run(&j->bench, j->target->shape_inputs, &row_major, &under, inputs, &j->again, out);
}

/* A bit for each input that the hook changed. */
static uint32_t hook_changes(const judge *j, const value_set *inputs) {
  const signature *sig = &j->target->sig;
  uint32_t changed = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (is_read(&sig->operands[i]) &&
        memcmp(inputs->of[i], j->again.of[i], (size_t)tensor_bytes(&j->laid_out.tensors[i])) != 0)
      changed |= 1U << i;
  return changed;
}

static void take_from_hook(const judge *j, uint32_t operands, value_set *inputs) {
  for (; operands; operands &= operands - 1) {
    const int i = __builtin_ctz(operands);
    memcpy(inputs->of[i], j->again.of[i], (size_t)tensor_bytes(&j->laid_out.tensors[i]));
  }
}

/* A bit for each of the `drawn` inputs that the hook changed. */
static uint32_t shape_drawn_inputs(judge *j, uint32_t drawn) {
  run_hook(j, &j->inputs, j->is_bold, &j->prepared);
  if (j->is_bold)
    excuse_bold_failure(&j->prepared, "the shape_inputs hook");
  else
    blame_target(&j->prepared, "the shape_inputs hook");
  const uint32_t changed = hook_changes(j, &j->inputs) & drawn;
  take_from_hook(j, changed, &j->inputs);
  return changed;
}

/* A bit for each input whose values follow from the seed. */
static uint32_t fill_inputs(judge *j, uint32_t on_grid) {
  const signature *sig = &j->target->sig;
  const test_case *c = &j->laid_out;
  uint32_t drawn = 0;
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    if (!is_read(&sig->operands[i])) continue;
    const void *given = t->values ? t->values : j->target->example[i];
    if (given)
      memcpy(j->inputs.of[i], given, (size_t)tensor_bytes(t));
    else if (on_grid >> i & 1)
      grid_values(sig, c, i, j->inputs.of[i]);
    else
      values_from_seed(sig, c, i, j->inputs.of[i]);
    drawn |= (uint32_t)!t->values << i;
  }
  return drawn;
}

static uint32_t unranged_integers(const judge *j) {
  const signature *sig = &j->target->sig;
  uint32_t found = 0;
  for (int i = 0; i < sig->operand_count; i++)
    if (dtype_is_exact(j->laid_out.tensors[i].type) && sig->operands[i].values.low == NONE)
      found |= 1U << i;
  return found;
}

void judge_make_inputs(judge *j) {
  const signature *sig = &j->target->sig;
  const test_case *c = &j->laid_out;
  j->is_bold = !j->target->by_example && leaves_default_range(sig, c);
  outcome_clear(&j->prepared);
  value_set_fit(&j->inputs, sig, c);
  const uint32_t drawn = fill_inputs(j, 0);
  const bool hooked = drawn && j->target->shape_inputs;
  const uint32_t rewritten = hooked ? shape_drawn_inputs(j, drawn) & unranged_integers(j) : 0;
  /* A hook that turns integers into indices may count on the default range. A bad index that it
   * then made could stay within a plain tensor, and stray only on another layout. */
  if (rewritten && j->is_bold && !j->prepared.cut_short) {
    fill_inputs(j, rewritten);
    shape_drawn_inputs(j, drawn);
  }
  if (trial_merge_shared(&j->bench, c, &j->inputs) && hooked && j->prepared.verdict == VERDICT_OK &&
      shape_drawn_inputs(j, drawn))
    outcome_raise(&j->prepared, VERDICT_SKIPPED, NONE, 0,
                  "shape_inputs objects to the values once they share memory");
  j->departs_from_example = false;
  for (int i = 0; i < sig->operand_count && j->target->by_example; i++)
    j->departs_from_example |=
        is_read(&sig->operands[i]) &&
        memcmp(j->inputs.of[i], j->target->example[i], (size_t)tensor_bytes(&c->tensors[i])) != 0;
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
  take_from_hook(j, hook_changes(j, inputs), inputs);
  return judge_accepts_inputs(j, inputs);
}

bool judge_accepts_inputs(judge *j, value_set *inputs) {
  if (!j->target->shape_inputs) return true;
  trial_merge_shared(&j->bench, &j->laid_out, inputs);
  return hook_runs_on(j, inputs) && !hook_changes(j, inputs);
}

/* A broadcast, an overlap or an alias repeats an example's values. That can make ties, a singular
 * matrix or a repeated index, on which the kernel may fail whatever the layout. So the repeated
 * values are tried on control layouts that share nothing. If they fail there too, and the example's
 * own values pass there, the values are to blame and the case is not judged. */
#include "oracle/judge/recheck/nudge.h"
#include "oracle/judge/recheck/recheck.h"

/* The control layouts. */
typedef enum { ROW_MAJOR, COLUMN_MAJOR, STEPPED, REVERSED, FORM_COUNT } control_form;

/* Gives the form to the operands that share or, with `all`, to every one that may have it. False if
 * one still shares, or none did. */
static bool unshare(const signature *sig, test_case *c, control_form form, bool all) {
  static const int64_t factors[FORM_COUNT] = {1, 1, 2, -1};
  bool any = false;
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor old = c->tensors[i];
    layout *l = &c->tensors[i].layout;
    const bool shares = old.traits & (TRAITS_SHARING | TRAIT_ALIASED);
    if (!shares && !all) continue;
    layout_make_plain(l);
    for (int64_t d = 0, stride = l->item; d < l->rank; stride *= l->shape[d++])
      l->strides[d] = form == COLUMN_MAJOR ? stride : l->strides[d] * factors[form];
    layout_move_to(l, 0);
    c->tensors[i].alias = NONE;
    any |= shares;
    if (case_finish(sig, c, i, NULL)) continue;
    if (shares) return false;
    c->tensors[i] = old;
  }
  return any;
}

static bool differs_beyond_nudges(judge *j, const value_set *inputs) {
  mismatch where;
  if (outputs_roughly_agree(j->target, &j->copy, &j->rerun, &j->rerun_laid_out, &where))
    return false;
  recheck check = recheck_for(j, 0, RIGOUR_PROBE);
  check.inputs = inputs;
  begin_output(&check, where.operand, &j->rerun, &j->rerun_laid_out);
  return drop_by_nudges(&check, 0, 2 * check.rounds);
}

/* Whether these inputs fail in the manner of `shared` when they are laid out as `c`. */
static bool fails_alike(judge *j, const test_case *c, const value_set *inputs,
                        const outcome *shared) {
  const conditions under = conditions_for(0);
  outcome plain, out;
  trial_run(&j->trials, j->kernel, &j->copy, &under, inputs, &j->rerun, &plain);
  trial_run(&j->trials, j->kernel, c, &under, inputs, &j->rerun_laid_out, &out);
  if (shared->verdict == VERDICT_REFUSED) return out.verdict == VERDICT_REFUSED;
  if (out.verdict != VERDICT_OK || plain.verdict != VERDICT_OK) return false;
  if (shared->operand == NONE) return out.other_form != plain.other_form;
  return differs_beyond_nudges(j, inputs);
}

void recheck_repeated_values(judge *j, outcome *out) {
  if (out->verdict != VERDICT_REFUSED && out->verdict != VERDICT_WRONG_VALUE) return;
  for (int control = 0; control < 2 * FORM_COUNT; control++) {
    test_case c = j->laid_out;
    if (!unshare(&j->target->sig, &c, (control_form)(control / 2), control % 2) ||
        !fails_alike(j, &c, &j->inputs, out) || fails_alike(j, &c, &j->example, out))
      continue;
    outcome_make_unstable(out,
                          "sharing repeats the example's values, and those fail without it too");
    return;
  }
}

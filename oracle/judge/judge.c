#include "oracle/judge/judge.h"

#include "oracle/judge/recheck/recheck.h"

#include <stdlib.h>
#include <string.h>

judge *judge_new_in(const target *t, invoker invoke, guarded_storage *memory) {
  judge *j = must(calloc(1, sizeof *j));
  j->target = t;
  j->trials = (trial_state){&t->sig,      invoke,          memory,
                            t->reference, t->shape_inputs, .call.function = t->function};
  memcpy(j->example.of, t->example, sizeof j->example.of);
  return j;
}

void judge_free(judge *j) {
  if (!j) return;
  value_set *sets[] = {&j->trials.spare, &j->inputs,         &j->expected, &j->actual,
                       &j->rerun,        &j->rerun_laid_out, &j->nudged,   &j->other_inputs,
                       &j->differences,  &j->example_result, &j->ordered,  &j->trials.unmerged,
                       &j->trials.merged};
  for (size_t i = 0; i < sizeof sets / sizeof(value_set *); i++) value_set_free(sets[i]);
  memo_free(&j->memo);
  repeats_free(j->repeats);
  free(j);
}

static void use_row_major_copy(judge *j) {
  j->forms = (plain_forms){0};
  case_in_plain_forms(&j->target->sig, &j->laid_out, &j->forms, &j->copy);
}

static bool copy_has_shapes_of(const judge *j, const test_case *c) {
  bool is_same = has_fixed_shapes(&j->target->sig);
  for (int i = 0; is_same && i < j->target->sig.operand_count; i++)
    is_same = j->copy.tensors[i].layout.item && j->copy.tensors[i].type == c->tensors[i].type;
  return is_same;
}

void judge_load(judge *j, const test_case *c) {
  case_copy(&j->target->sig, &j->laid_out, c);
  const bool is_kept = memo_is_of(&j->memo, &j->target->sig, c);
  if (!is_usual_copy(&j->forms) || !(is_kept || copy_has_shapes_of(j, c))) use_row_major_copy(j);
  j->copy.seed = c->seed;
  j->copy.style = c->style;
  if (!is_kept && j->target->sig.constrained) {
    case_copy(&j->target->sig, &j->row_major, c);
    case_make_row_major(&j->target->sig, &j->row_major);
  }
  j->has_reference_result = j->ran_variant = false;
  judge_make_inputs(j, is_kept);
}

/* Whether the same elements share an address in both layouts, or none does now. */
static bool shares_as_before(const case_tensor *now, const case_tensor *before) {
  if (now->traits & TRAIT_ALIASED || before->traits & TRAIT_ALIASED) return false;
  return !shares_addresses(now) ||
         memcmp(now->layout.strides, before->layout.strides,
                (size_t)now->layout.rank * sizeof *now->layout.strides) == 0;
}

void judge_relayout(judge *j, const test_case *c) {
  const signature *sig = &j->target->sig;
  /* Values that sharing has changed cannot be kept, as the example's own must come back. */
  bool values_hold = j->prepared.verdict == VERDICT_OK && !j->departs_from_example;
  for (int i = 0; i < sig->operand_count; i++)
    values_hold &= shares_as_before(&c->tensors[i], &j->laid_out.tensors[i]);
  if (values_hold)
    case_copy(sig, &j->laid_out, c);
  else
    judge_load(j, c);
}

void judge_pass(judge *j, int variant, int pass, rigour how, outcome *out) {
  j->variant = variant;
  j->kernel = j->target->variants[variant].kernel;
  j->pass = pass;
  j->how = how;
  j->stopped = false;
  if (!is_usual_copy(&j->forms)) use_row_major_copy(j);
  decide_verdict(j, out);
  if (j->departs_from_example && how != RIGOUR_GLANCE) recheck_repeated_values(j, out);
  out->pass = pass;
  out->plain = j->forms;
}

void judge_run_alone(judge *j, int variant, int pass, outcome *out) {
  const conditions under = conditions_for(pass);
  trial_run(&j->trials, j->target->variants[variant].kernel, &j->laid_out, &under, &j->inputs,
            &j->actual, out);
  j->ran_variant = true;
}

void judge_all_passes(judge *j, int variant, int first_pass, rigour how, outcome *out) {
  for (int n = 0; n < PASS_COUNT; n++) {
    outcome one;
    judge_pass(j, variant, (first_pass + n) % PASS_COUNT, how, &one);
    /* A kernel that wants a page's alignment skips just the passes that do not give it. */
    const bool replaces = n == 0 || out->verdict == VERDICT_SKIPPED ||
                          (one.verdict != VERDICT_SKIPPED && one.verdict > out->verdict);
    /* A stray read may spoil the results under some fillers only, so a harmless one goes on. */
    const bool spoils = is_failure(one.verdict) && one.values != VALUES_RIGHT &&
                        !(one.verdict == VERDICT_STRAY_READ && one.values == VALUES_UNKNOWN);
    if (is_failure(out->verdict) && n > 0 ? spoils : replaces) *out = one;
    if (spoils || one.cut_short || one.excused || j->stopped) return;
  }
}

/* The verdict of one pass. The oracle runs first, then the variant. If both gave results, those are
 * compared, and a difference goes to recheck/. Otherwise the verdict is that of the call that
 * failed.
 *
 * "Bold" inputs are those beyond the default range. The kernel never promised to take them, so a
 * failure on them counts only if the same values pass on plain layouts. */
#include "oracle/judge/recheck/recheck.h"

#include "oracle/model/values.h"

static bool oracle_read_its_outputs(const judge *j) {
  const signature *sig = &j->target->sig;
  for (int i = 0; next_operand(sig->outputs & ~sig->inputs, &i); i++) {
    const case_tensor *t = &j->copy.tensors[i];
    if (stems_from_filler(t->type, j->expected.of[i], tensor_numbers(t))) return true;
  }
  return false;
}

/* An example's results may change their shapes with its values. A signature's may not. */
static bool has_wrong_form(const judge *j, outcome *out) {
  const outcome *oracle = &j->oracle_outcome;
  if (j->target->by_example ? out->other_form == oracle->other_form
                            : !out->other_form && !oracle->other_form)
    return false;
  if (!out->other_form) *out = *oracle;
  out->verdict = VERDICT_WRONG_VALUE;
  return true;
}

/* NaN is then a result that could have been wrong: one path might have dropped it. */
static bool was_given_nonfinite(const judge *j) {
  return j->laid_out.style == STYLE_NONFINITE && may_be_nonfinite(&j->target->sig);
}

/* `out` is ok, and both calls gave results. */
static void compare_results(judge *j, outcome *out) {
  const target *t = j->target;
  const bool fake_strides = out->fake_strides;
  if (has_wrong_form(j, out))
    recheck_form(j, out);
  else if (!outputs_agree(t, &j->copy, &j->expected, &j->actual, NULL))
    recheck_mismatch(j, out);
  else if (j->pass % 2 == 0 && !t->reference && !t->by_example && oracle_read_its_outputs(j))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "an output is read before it is written");
  else if (!was_given_nonfinite(j) && outputs_are_all_nan(&t->sig, &j->copy, &j->actual))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "every result is NaN, on plain layouts too");
  /* Only now, so that it hides no wrong value. */
  out->fake_strides = fake_strides && out->verdict == VERDICT_OK;
  if (out->fake_strides) out->verdict = VERDICT_WRONG_VALUE;
}

/* `out` is a stray access or a changed input, in either call. The results are still compared, since
 * wrong ones may be a second fault, which the first must not hide once it is known. */
static void compare_despite_side_effect(judge *j, outcome *out) {
  /* A reported access needs no recheck, and says more than a wrong value would. */
  if (out->reported && j->oracle_outcome.verdict == VERDICT_OK) {
    const bool agree = out->other_form == j->oracle_outcome.other_form &&
                       outputs_roughly_agree(j->target, &j->copy, &j->expected, &j->actual, NULL);
    out->values = agree ? VALUES_RIGHT : VALUES_WRONG;
    return;
  }
  outcome results;
  outcome_clear(&results);
  results.other_form = out->on_copy ? j->oracle_outcome.other_form : out->other_form;
  find_unwritten(j, j->kernel, &j->laid_out, conditions_for(j->pass), &j->actual, &results);
  if (results.verdict == VERDICT_OK) compare_results(j, &results);
  /* The recheck has shown that the results do not follow the gaps, so a stray read is not why they
   * are wrong. */
  if (results.verdict == VERDICT_WRONG_VALUE && j->how != RIGOUR_GLANCE &&
      (out->verdict == VERDICT_STRAY_READ || out->on_copy))
    *out = results;
  out->values = is_failure(results.verdict)     ? VALUES_WRONG
                : results.verdict == VERDICT_OK ? VALUES_RIGHT
                                                : VALUES_UNKNOWN;
}

/* Runs the variant on the case, once the oracle has run. If `excused`, a crash is no finding. */
static void judge_variant(judge *j, bool excused, outcome *out) {
  const outcome *oracle = &j->oracle_outcome;
  const bool copy_declined = is_declined(oracle);
  conditions under = conditions_for(j->pass);
  /* If the copy was declined, no plain run has shown yet that the kernel takes these values. */
  under.excused = excused || (copy_declined && j->is_bold);
  judge_call(j, j->kernel, &j->laid_out, under, &j->actual, out);
  j->ran_variant = true;
  if (j->is_bold && out->verdict == VERDICT_CRASH && out->overflowed && !under.excused) {
    outcome_make_unstable(out, BOLD_OVERFLOW);
    out->cut_short = true;
  }
  if (j->is_bold && out->verdict == VERDICT_REFUSED && oracle->verdict == VERDICT_OK && !excused)
    recheck_bold_refusal(j, out);
  if (under.excused && out->cut_short) excuse_bold_failure(out, "the kernel");
  if (copy_declined && (gave_results(out) || (j->is_bold && is_failure(out->verdict)))) {
    run_oracle_on_other_copy(j);
    if (oracle->verdict == VERDICT_SKIPPED) *out = *oracle;
  }
  if (!gave_results(out)) return;
  if (out->verdict == VERDICT_OK && oracle->verdict != VERDICT_OK) *out = *oracle;
  if (!gave_results(oracle)) return;
  if (out->verdict == VERDICT_OK)
    compare_results(j, out);
  else
    compare_despite_side_effect(j, out);
}

/* A reference does not show whether the variant takes bold values. So the variant first runs on the
 * copy, and a wrong value is judged on the copy too before it is blamed on the layout. */
static void judge_bold_against_reference(judge *j, outcome *out) {
  bool *takes_them = &j->memo.oracles[j->variant].takes_bold_values;
  if (!j->memo.has_inputs || !*takes_them) {
    judge_call(j, j->kernel, &j->copy, oracle_conditions(j, j->pass), &j->actual, out);
    excuse_bold_failure(out, "the kernel");
    if (out->excused || out->target_bug) return;
    *takes_them |= j->memo.has_inputs && out->verdict == VERDICT_OK;
  }
  judge_variant(j, false, out);
  if (out->verdict != VERDICT_WRONG_VALUE || j->how == RIGOUR_GLANCE) return;

  const test_case laid_out = j->laid_out;
  const value_set wrong_results = j->actual;
  outcome on_plain;
  j->laid_out = j->copy;
  j->actual = (value_set){0};
  judge_variant(j, true, &on_plain);
  value_set_free(&j->actual);
  j->actual = wrong_results;
  j->laid_out = laid_out;
  excuse_bold_failure(&on_plain, "the kernel");
  if (on_plain.excused || on_plain.verdict == VERDICT_UNSTABLE) *out = on_plain;
}

void decide_verdict(judge *j, outcome *out) {
  const outcome *oracle = &j->oracle_outcome;
  const bool has_reference = j->target->reference != NULL;
  if (j->prepared.verdict != VERDICT_OK) {
    *out = j->prepared;
    return;
  }
  run_oracle(j);
  /* A call that was cut short may still hold a lock, so none follows it. */
  if (oracle->target_bug || oracle->cut_short || oracle->excused ||
      (has_reference && oracle->verdict == VERDICT_SKIPPED)) {
    *out = *oracle;
  } else if (j->is_bold && has_reference) {
    judge_bold_against_reference(j, out);
  } else if (oracle->verdict != VERDICT_REFUSED) {
    judge_variant(j, false, out);
  } else {
    /* The signature allows the row-major copy, so its refusal is a failure if nothing else is. */
    const outcome refusal = *oracle;
    judge_variant(j, false, out);
    if (!is_failure(out->verdict) && out->verdict != VERDICT_SKIPPED) *out = refusal;
  }
}

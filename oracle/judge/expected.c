/* Runs the oracle for the expected results. The oracle is the target's reference or, without one,
 * the variant itself, on a plain copy of the case. */
#include "oracle/judge/steps.h"

/* An example's results are the same in every case that has its values and its config, so they are
 * kept. So are those on the values that sharing makes of the example's. */
static void run_example(judge *j, outcome *out) {
  const signature *sig = &j->target->sig;
  const operand_set outputs = sig->outputs;
  const bool can_keep = is_usual_copy(&j->forms) && j->target->configs < 2;
  const bool is_the_example = !j->departs_from_example;
  const bool needs_hash = can_keep && !is_the_example && j->repeats;
  const uint64_t inputs = needs_hash ? hash_values(0, &j->copy, sig->inputs, &j->inputs) : 0;
  const value_set *kept = !is_the_example         ? repeats_results(j->repeats, inputs)
                          : j->has_example_result ? &j->example_result
                                                  : NULL;
  if (can_keep && kept) {
    outcome_clear(out);
    out->completed = true;
    out->on_copy = !is_the_example;
    copy_values(&j->copy, outputs, &j->expected, kept);
    return;
  }
  const lf_kernel reference = j->target->reference, oracle = reference ? reference : j->kernel;
  judge_call(j, oracle, copy_for(j, oracle), oracle_conditions(j, j->pass), &j->expected, out);
  out->on_copy = true;
  const bool may_be_invalid = j->departs_from_example || (reference && j->target->is_varied);
  if (may_be_invalid && is_failure(out->verdict)) {
    out->excused = out->verdict;
    out->verdict = VERDICT_SKIPPED;
  }
  if (reference) blame_target(out, "the reference");
  if (!can_keep || out->verdict != VERDICT_OK || out->other_form) return;
  if (is_the_example)
    copy_values(&j->copy, outputs, &j->example_result, &j->expected);
  else
    repeats_keep_results(j->repeats, inputs, &j->copy, outputs, &j->expected);
  j->has_example_result |= is_the_example;
}

/* Which of the memo's oracles gives the expected results now, or NONE. */
static int kept_oracle(const judge *j) {
  if (!j->memo.has_inputs || !is_usual_copy(&j->forms)) return NONE;
  return j->target->reference ? 0 : j->variant;
}

static bool recall_results(judge *j) {
  memo *m = &j->memo;
  const int kept = kept_oracle(j);
  if (kept == NONE || !m->oracles[kept].has_results || m->oracles[kept].pass != j->pass)
    return false;
  if (m->in_expected != kept)
    copy_values(&j->copy, j->target->sig.outputs, &j->expected, &m->oracles[kept].results);
  m->in_expected = kept;
  outcome_clear(&j->oracle_outcome);
  j->oracle_outcome.completed = j->oracle_outcome.on_copy = true;
  return true;
}

static void keep_results(judge *j) {
  memo *m = &j->memo;
  const outcome *out = &j->oracle_outcome;
  const bool is_clean = out->verdict == VERDICT_OK && !out->other_form && !out->fake_strides;
  const int kept = m->in_expected = is_clean ? kept_oracle(j) : NONE;
  if (kept == NONE) return;
  m->oracles[kept].has_results = true;
  m->oracles[kept].pass = j->pass;
  copy_values(&j->copy, j->target->sig.outputs, &m->oracles[kept].results, &j->expected);
}

void run_oracle(judge *j) {
  const lf_kernel reference = j->target->reference;
  outcome *out = &j->oracle_outcome;
  if (j->has_reference_result) return;
  if (j->target->by_example) {
    run_example(j, out);
    return;
  }
  if (recall_results(j)) return;
  const lf_kernel oracle = reference ? reference : j->kernel;
  judge_call(j, oracle, copy_for(j, oracle), oracle_conditions(j, j->pass), &j->expected, out);
  out->on_copy = true;
  if (j->is_bold) excuse_bold_failure(out, reference ? "the reference" : "the kernel");
  if (reference) blame_target(out, "the reference");
  j->has_reference_result = reference != NULL;
  keep_results(j);
}

/* Whether the kernel takes j->forms. It does if it fails on them in any way but declining. */
static bool kernel_takes_forms(judge *j) {
  if (!case_in_plain_forms(&j->target->sig, &j->laid_out, &j->forms, &j->copy)) return false;
  if (j->stopped) return true;
  const conditions under = oracle_conditions(j, j->pass);
  outcome seen;
  trial_run(&j->trials, j->kernel, &j->copy, &under, &j->inputs, &j->rerun, &seen);
  j->stopped = seen.cut_short;
  if (j->stopped) j->oracle_outcome = seen;
  return !is_declined(&seen);
}

/* First gives all tensors the same form, since a kernel may want equal strides. Then gives each in
 * turn the plainest form with which the kernel still takes the case. */
static void find_plainest_forms(judge *j) {
  const signature *sig = &j->target->sig;
  j->forms = (plain_forms){.page_aligned = true};
  for (int form = 0; form < PLAIN_FORM_COUNT; form++) {
    for (int n = 0; n < sig->varied_count; n++) j->forms.of[sig->varied[n]] = (uint8_t)form;
    if (form == PLAIN_AS_GIVEN || kernel_takes_forms(j)) break;
  }
  for (uint8_t *form = j->forms.of; form < j->forms.of + sig->operand_count; form++) {
    const uint8_t taken = *form;
    for (*form = 0; *form < taken && !kernel_takes_forms(j);) ++*form;
  }
}

void run_oracle_on_other_copy(judge *j) {
  find_plainest_forms(j);
  case_in_plain_forms(&j->target->sig, &j->laid_out, &j->forms, &j->copy);
  if (!j->stopped) run_oracle(j);
  j->oracle_outcome.on_copy = true;
  if (j->is_bold) excuse_bold_failure(&j->oracle_outcome, "the kernel");
}

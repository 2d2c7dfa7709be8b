#include "oracle/judge/judge.h"

#include "oracle/judge/recheck/recheck.h"
#include "oracle/judge/sharing.h"

#include <stdlib.h>
#include <string.h>

judge *judge_new(const target *t, invoker invoke) {
  judge *j = must(calloc(1, sizeof *j));
  j->target = t;
  j->bench.sig = &t->sig;
  j->bench.invoke = invoke;
  j->bench.call.function = t->function;
  return j;
}

void judge_free(judge *j) {
  if (!j) return;
  value_set *sets[] = {&j->bench.spare, &j->inputs,         &j->expected, &j->actual,
                       &j->again,       &j->again_laid_out, &j->nudged,   &j->other_inputs,
                       &j->suspects,    &j->example_result};
  for (size_t i = 0; i < sizeof sets / sizeof(value_set *); i++) value_set_free(sets[i]);
  free(j);
}

static void use_row_major_copy(judge *j) {
  j->forms = (plain_forms){0};
  case_in_plain_forms(&j->target->sig, &j->laid_out, &j->forms, &j->copy);
}

void judge_load(judge *j, const test_case *c) {
  case_copy(&j->target->sig, &j->laid_out, c);
  use_row_major_copy(j);
  j->has_reference_result = j->ran_variant = false;
  judge_make_inputs(j);
}

static bool shares_as_before(const case_tensor *now, const case_tensor *before) {
  if (now->traits & TRAIT_ALIASED) return false;
  return !(now->traits & TRAITS_SHARING) ||
         memcmp(now->layout.strides, before->layout.strides,
                (size_t)now->layout.rank * sizeof *now->layout.strides) == 0;
}

void judge_relayout(judge *j, const test_case *c) {
  const signature *sig = &j->target->sig;
  /* An example's own values come back once they no longer share memory. */
  bool values_hold = j->prepared.verdict == VERDICT_OK && !j->departs_from_example;
  for (int i = 0; i < sig->operand_count; i++)
    values_hold &= shares_as_before(&c->tensors[i], &j->laid_out.tensors[i]);
  if (values_hold)
    case_copy(sig, &j->laid_out, c);
  else
    judge_load(j, c);
}

conditions oracle_conditions(const judge *j, int pass) {
  conditions under = conditions_for(pass);
  for (int i = 0; i < MAX_TENSORS; i++) under.gaps[i] = (pass + 1) % PASS_COUNT;
  under.on_plain_layouts = true;
  under.at_end &= !j->forms.page_aligned;
  under.excused = j->is_bold || j->departs_from_example;
  return under;
}

bool judge_try(judge *j, lf_kernel kernel, const test_case *c, const conditions *under,
               const value_set *inputs, value_set *results) {
  if (j->stopped) return false;
  conditions excused = *under;
  excused.excused = true;
  outcome seen;
  trial_run(&j->bench, kernel, c, &excused, inputs, results, &seen);
  j->stopped = seen.cut_short || seen.excused;
  return gave_results(&seen);
}

/* An output that still holds its filler may hold it by chance, so it must do so with two. */
static void find_unwritten(judge *j, lf_kernel kernel, const test_case *c, conditions under,
                           const value_set *results, outcome *out) {
  const signature *sig = &j->target->sig;
  const int first = under.outputs;
  under.outputs = (first + 1) % PASS_COUNT;
  bool ran_again = false;
  for (int i = 0; i < sig->operand_count; i++) {
    if (is_read(&sig->operands[i]) || is_returned(sig, i)) continue;
    const case_tensor *t = &c->tensors[i];
    const int64_t numbers = tensor_numbers(t);
    const pattern *filler = output_filler(t->type, first);
    for (int64_t at = find_filler(t->type, results->of[i], 0, numbers, filler); at >= 0;
         at = find_filler(t->type, results->of[i], at + 1, numbers, filler)) {
      outcome ignored;
      if (!ran_again) trial_run(&j->bench, kernel, c, &under, &j->inputs, &j->again, &ignored);
      ran_again = true;
      if (find_filler(t->type, j->again.of[i], at, at + 1, output_filler(t->type, under.outputs)) <
          0)
        continue;
      at /= DTYPES[t->type].parts;
      outcome_raise(out, VERDICT_UNWRITTEN, i, at, "%s%s was never written", sig->operands[i].name,
                    index_text(&t->layout, at).text);
      return;
    }
  }
}

static void observe(judge *j, lf_kernel kernel, const test_case *c, conditions under,
                    value_set *results, outcome *out) {
  trial_run(&j->bench, kernel, c, &under, &j->inputs, results, out);
  if (out->verdict == VERDICT_OK || out->verdict == VERDICT_UNSTABLE)
    find_unwritten(j, kernel, c, under, results, out);
  if (out->verdict == VERDICT_REFUSED && j->target->may_refuse) out->verdict = VERDICT_SKIPPED;
}

static void copy_outputs(const judge *j, value_set *to, const value_set *from) {
  const signature *sig = &j->target->sig;
  value_set_fit(to, sig, &j->copy);
  for (int i = 0; i < sig->operand_count; i++)
    if (is_written(&sig->operands[i]))
      memcpy(to->of[i], from->of[i], (size_t)tensor_bytes(&j->copy.tensors[i]));
}

static void consult_example(judge *j, lf_kernel variant, int pass) {
  outcome *out = &j->oracle_outcome;
  if (j->knows_example_result && !j->departs_from_example && !j->forms.page_aligned) {
    outcome_clear(out);
    out->completed = true;
    copy_outputs(j, &j->expected, &j->example_result);
    return;
  }
  observe(j, variant, &j->copy, oracle_conditions(j, pass), &j->expected, out);
  out->on_copy = true;
  if (j->departs_from_example && is_failure(out->verdict)) {
    out->excused = out->verdict;
    out->verdict = VERDICT_SKIPPED;
  }
  if (j->departs_from_example || out->verdict != VERDICT_OK || out->other_form ||
      j->forms.page_aligned)
    return;
  copy_outputs(j, &j->example_result, &j->expected);
  j->knows_example_result = true;
}

static void consult_oracle(judge *j, lf_kernel variant, int pass) {
  const lf_kernel reference = j->target->reference;
  if (j->has_reference_result) return;
  if (j->target->by_example) {
    consult_example(j, variant, pass);
    return;
  }
  observe(j, reference ? reference : variant, &j->copy, oracle_conditions(j, pass), &j->expected,
          &j->oracle_outcome);
  j->oracle_outcome.on_copy = true;
  if (j->is_bold)
    excuse_bold_failure(&j->oracle_outcome, reference ? "the reference" : "the kernel");
  if (reference) blame_target(&j->oracle_outcome, "the reference");
  j->has_reference_result = reference != NULL;
}

static bool oracle_read_its_outputs(const judge *j) {
  for (int i = 0; i < j->target->sig.operand_count; i++) {
    const case_tensor *t = &j->copy.tensors[i];
    if (!is_read(&j->target->sig.operands[i]) &&
        stems_from_filler(t->type, j->expected.of[i], tensor_numbers(t)))
      return true;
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

typedef struct {
  judge *judge;
  lf_kernel kernel;
  int pass;
} layout_question;

static bool is_declined(const outcome *out) {
  return (out->verdict == VERDICT_SKIPPED && !out->excused) || out->verdict == VERDICT_REFUSED;
}

/* A layout on which the kernel fails in another way is one that it takes. */
static bool kernel_takes(void *context, const test_case *plain) {
  const layout_question *asked = context;
  judge *j = asked->judge;
  if (j->stopped) return true;
  const conditions under = oracle_conditions(j, asked->pass);
  outcome seen;
  trial_run(&j->bench, asked->kernel, plain, &under, &j->inputs, &j->again, &seen);
  j->stopped = seen.cut_short;
  if (j->stopped) j->oracle_outcome = seen;
  return !is_declined(&seen);
}

/* For a kernel that declined the row-major copy, but took the case. */
static void consult_plainest_layout(judge *j, lf_kernel kernel, int pass) {
  const signature *sig = &j->target->sig;
  j->forms.page_aligned = true;
  j->forms =
      find_plainest_forms(sig, &j->laid_out, kernel_takes, &(layout_question){j, kernel, pass});
  case_in_plain_forms(sig, &j->laid_out, &j->forms, &j->copy);
  if (!j->stopped) consult_oracle(j, kernel, pass);
  j->oracle_outcome.on_copy = true;
  if (j->is_bold) excuse_bold_failure(&j->oracle_outcome, "the kernel");
}

/* `out` is ok, and both paths gave results. */
static void compare_results(judge *j, int variant, int pass, rigour how, outcome *out) {
  const target *t = j->target;
  mismatch first;
  if (has_wrong_form(j, out))
    recheck_form(j, variant, pass, how, out);
  else if (!outputs_agree(t, &j->copy, &j->expected, &j->actual, &first))
    recheck_mismatch(j, variant, pass, how, out);
  else if (pass % 2 == 0 && !t->reference && !t->by_example && oracle_read_its_outputs(j))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "an output is read before it is written");
  else if (outputs_are_all_nan(&t->sig, &j->copy, &j->actual))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "every result is NaN, on plain layouts too");
}

/* `out` is a stray access or a changed input, of either path. Wrong results are a fault of their
 * own, which that must not hide once it is known. */
static void compare_despite_side_effect(judge *j, int variant, int pass, rigour how, outcome *out) {
  outcome results;
  outcome_clear(&results);
  results.other_form = out->on_copy ? j->oracle_outcome.other_form : out->other_form;
  find_unwritten(j, j->target->variants[variant].kernel, &j->laid_out, conditions_for(pass),
                 &j->actual, &results);
  if (results.verdict == VERDICT_OK) compare_results(j, variant, pass, how, &results);
  /* A read that does not change the results is not why they are wrong. */
  if (results.verdict == VERDICT_WRONG_VALUE && how != RIGOUR_GLANCE &&
      (out->verdict == VERDICT_STRAY_READ || out->on_copy))
    *out = results;
  out->values = is_failure(results.verdict)     ? VALUES_WRONG
                : results.verdict == VERDICT_OK ? VALUES_RIGHT
                                                : VALUES_UNKNOWN;
}

/* Runs the variant on the case, once the oracle has run. */
static void judge_variant(judge *j, int variant, int pass, rigour how, bool excused, outcome *out) {
  const lf_kernel kernel = j->target->variants[variant].kernel;
  const outcome *oracle = &j->oracle_outcome;
  const bool copy_declined = is_declined(oracle);
  conditions under = conditions_for(pass);
  /* No plain run has shown yet that the kernel takes these values. */
  under.excused = excused || (copy_declined && j->is_bold);
  observe(j, kernel, &j->laid_out, under, &j->actual, out);
  j->ran_variant = true;
  if (j->is_bold && out->verdict == VERDICT_CRASH && out->overflowed && !under.excused) {
    outcome_clear(out);
    out->cut_short = outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "%s", BOLD_OVERFLOW);
  }
  if (j->is_bold && out->verdict == VERDICT_REFUSED && oracle->verdict == VERDICT_OK && !excused)
    recheck_bold_refusal(j, variant, pass, out);
  if (under.excused && out->cut_short) excuse_bold_failure(out, "the kernel");
  if (copy_declined && (gave_results(out) || (j->is_bold && is_failure(out->verdict)))) {
    consult_plainest_layout(j, kernel, pass);
    if (oracle->verdict == VERDICT_SKIPPED) *out = *oracle;
  }
  if (!gave_results(out)) return;
  if (out->verdict == VERDICT_OK && oracle->verdict != VERDICT_OK) *out = *oracle;
  if (!gave_results(oracle)) return;
  if (out->verdict == VERDICT_OK)
    compare_results(j, variant, pass, how, out);
  else
    compare_despite_side_effect(j, variant, pass, how, out);
}

/* With a reference, the variant has yet to show on plain layouts that it takes bold values. */
static void judge_bold_against_reference(judge *j, int variant, int pass, rigour how,
                                         outcome *out) {
  const signature *sig = &j->target->sig;
  observe(j, j->target->variants[variant].kernel, &j->copy, oracle_conditions(j, pass), &j->actual,
          out);
  excuse_bold_failure(out, "the kernel");
  if (out->excused || out->target_bug) return;
  judge_variant(j, variant, pass, how, false, out);
  if (out->verdict != VERDICT_WRONG_VALUE || how == RIGOUR_GLANCE) return;

  test_case laid_out;
  outcome on_plain;
  case_copy(sig, &laid_out, &j->laid_out);
  case_copy(sig, &j->laid_out, &j->copy);
  const value_set accused = j->actual;
  j->actual = (value_set){0};
  judge_variant(j, variant, pass, how, true, &on_plain);
  value_set_free(&j->actual);
  j->actual = accused;
  case_copy(sig, &j->laid_out, &laid_out);
  excuse_bold_failure(&on_plain, "the kernel");
  if (on_plain.excused || on_plain.verdict == VERDICT_UNSTABLE) *out = on_plain;
}

static void give_verdict(judge *j, int variant, int pass, rigour how, outcome *out) {
  const target *t = j->target;
  const outcome *oracle = &j->oracle_outcome;
  if (j->prepared.verdict != VERDICT_OK) {
    *out = j->prepared;
    return;
  }
  consult_oracle(j, t->variants[variant].kernel, pass);
  /* A call that was cut short may still hold a lock, so none follows it. */
  if (oracle->target_bug || oracle->cut_short || oracle->excused ||
      (t->reference && oracle->verdict == VERDICT_SKIPPED)) {
    *out = *oracle;
    return;
  }
  if (j->is_bold && t->reference) {
    judge_bold_against_reference(j, variant, pass, how, out);
    return;
  }
  if (oracle->verdict != VERDICT_REFUSED) {
    judge_variant(j, variant, pass, how, false, out);
    return;
  }
  /* The signature allows the row-major copy, so its refusal is a failure if nothing else is. */
  const outcome refusal = *oracle;
  judge_variant(j, variant, pass, how, false, out);
  if (!is_failure(out->verdict) && out->verdict != VERDICT_SKIPPED) *out = refusal;
}

void judge_pass(judge *j, int variant, int pass, rigour how, outcome *out) {
  j->stopped = false;
  if (j->forms.page_aligned) use_row_major_copy(j);
  give_verdict(j, variant, pass, how, out);
  if (j->departs_from_example && how != RIGOUR_GLANCE) blame_changed_values(j, variant, out);
  out->pass = pass;
  out->plain = j->forms;
}

void judge_run_alone(judge *j, int variant, int pass, outcome *out) {
  const conditions under = conditions_for(pass);
  trial_run(&j->bench, j->target->variants[variant].kernel, &j->laid_out, &under, &j->inputs,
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
    /* A read that only some fillers let into the result shows as harmless under the others. */
    const bool spoils = is_failure(one.verdict) && one.values != VALUES_RIGHT &&
                        !(one.verdict == VERDICT_STRAY_READ && one.values == VALUES_UNKNOWN);
    if (is_failure(out->verdict) && n > 0 ? spoils : replaces) *out = one;
    if (spoils || one.cut_short || one.excused || j->stopped) return;
  }
}

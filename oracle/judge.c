#include "oracle/judge.h"

#include "oracle/doubt.h"
#include "oracle/model/values.h"
#include "oracle/sharing.h"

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
  value_set *sets[] = {&j->bench.spare, &j->inputs, &j->expected, &j->actual,        &j->again,
                       &j->baseline,    &j->nudged, &j->moved,    &j->example_result};
  for (size_t i = 0; i < sizeof sets / sizeof(value_set *); i++) value_set_free(sets[i]);
  free(j);
}

/* A failure of the reference or the hook leaves nothing to judge by. */
static void blame_target(outcome *out, const char *part) {
  if (!is_failure(out->verdict) || out->target_bug) return;
  const outcome was = *out;
  PRINT_TO(out->detail, "%s failed (%s): %s", part, VERDICT_NAMES[was.verdict], was.detail);
  out->target_bug = true;
}

/* Runs the hook, and takes over what it wrote. Tells whether that was a change. */
static bool shape_inputs(judge *j) {
  const signature *sig = &j->target->sig;
  conditions under = conditions_for(0);
  under.may_modify = true;
  trial_run(&j->bench, j->target->shape_inputs, &j->copy, &under, &j->inputs, &j->again,
            &j->prepared);
  blame_target(&j->prepared, "the shape_inputs hook");
  bool changed = false;
  for (int i = 0; i < sig->operand_count; i++) {
    if (!is_read(&sig->operands[i]) || j->laid_out.tensors[i].values) continue;
    const size_t bytes = (size_t)tensor_bytes(&j->copy.tensors[i]);
    changed |= memcmp(j->inputs.of[i], j->again.of[i], bytes) != 0;
    memcpy(j->inputs.of[i], j->again.of[i], bytes);
  }
  return changed;
}

void judge_load(judge *j, const test_case *c) {
  const signature *sig = &j->target->sig;
  case_copy(sig, &j->laid_out, c);
  case_copy(sig, &j->copy, c);
  case_make_plain(sig, &j->copy);
  j->has_reference_result = j->ran_variant = false;
  outcome_clear(&j->prepared);

  value_set_fit(&j->inputs, sig, c);
  bool any_drawn = false;
  for (int i = 0; i < sig->operand_count; i++) {
    const case_tensor *t = &c->tensors[i];
    if (!is_read(&sig->operands[i])) continue;
    const void *given = t->values ? t->values : j->target->example[i];
    if (given)
      memcpy(j->inputs.of[i], given, (size_t)tensor_bytes(t));
    else
      values_from_seed(sig, c, i, j->inputs.of[i]);
    any_drawn |= !t->values;
  }
  const bool hooked = any_drawn && j->target->shape_inputs;
  if (hooked) shape_inputs(j);
  if (trial_merge_shared(&j->bench, c, &j->inputs) && hooked && j->prepared.verdict == VERDICT_OK &&
      shape_inputs(j))
    outcome_raise(&j->prepared, VERDICT_SKIPPED, NONE, 0,
                  "shape_inputs objects to the values once they share memory");
  j->departs_from_example = false;
  for (int i = 0; i < sig->operand_count && j->target->by_example; i++)
    j->departs_from_example |=
        is_read(&sig->operands[i]) &&
        memcmp(j->inputs.of[i], j->target->example[i], (size_t)tensor_bytes(&c->tensors[i])) != 0;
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
  if (j->knows_example_result && !j->departs_from_example) {
    outcome_clear(out);
    copy_outputs(j, &j->expected, &j->example_result);
    return;
  }
  j->bench.call.excused = j->departs_from_example;
  observe(j, variant, &j->copy, oracle_conditions(pass), &j->expected, out);
  j->bench.call.excused = false;
  out->on_copy = true;
  if (j->departs_from_example && is_failure(out->verdict)) out->verdict = VERDICT_SKIPPED;
  if (j->departs_from_example || out->verdict != VERDICT_OK || out->other_form) return;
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
  observe(j, reference ? reference : variant, &j->copy, oracle_conditions(pass), &j->expected,
          &j->oracle_outcome);
  j->oracle_outcome.on_copy = true;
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

static void give_verdict(judge *j, int variant, int pass, rigour how, outcome *out) {
  const lf_kernel kernel = j->target->variants[variant].kernel;
  const outcome *oracle = &j->oracle_outcome;
  if (j->prepared.verdict != VERDICT_OK) {
    *out = j->prepared;
    return;
  }
  consult_oracle(j, kernel, pass);
  /* A call that was cut short may still hold a lock, so none follows it. */
  if (oracle->target_bug || oracle->verdict == VERDICT_SKIPPED || oracle->cut_short) {
    *out = *oracle;
    return;
  }
  observe(j, kernel, &j->laid_out, conditions_for(pass), &j->actual, out);
  j->ran_variant = true;
  if (out->verdict != VERDICT_OK) return;
  mismatch first;
  if (oracle->verdict != VERDICT_OK)
    *out = *oracle;
  else if (has_wrong_form(j, out))
    doubt_form(j, variant, pass, how, out);
  else if (!outputs_agree(j->target, &j->copy, &j->expected, &j->actual, &first))
    doubt_mismatch(j, variant, pass, how, first, out);
  else if (pass % 2 == 0 && !j->target->reference && !j->target->by_example &&
           oracle_read_its_outputs(j))
    outcome_raise(out, VERDICT_UNSTABLE, NONE, 0, "an output is read before it is written");
}

void judge_pass(judge *j, int variant, int pass, rigour how, outcome *out) {
  give_verdict(j, variant, pass, how, out);
  if (j->departs_from_example && how != RIGOUR_GLANCE) blame_changed_values(j, variant, out);
  out->pass = pass;
}

void judge_run_alone(judge *j, int variant, int pass, outcome *out) {
  const conditions under = conditions_for(pass);
  trial_run(&j->bench, j->target->variants[variant].kernel, &j->laid_out, &under, &j->inputs,
            &j->actual, out);
  j->ran_variant = true;
}

void judge_all_passes(judge *j, int variant, int first_pass, rigour how, outcome *out) {
  outcome_clear(out);
  for (int n = 0; n < PASS_COUNT && !is_failure(out->verdict); n++) {
    outcome one;
    judge_pass(j, variant, (first_pass + n) % PASS_COUNT, how, &one);
    if (one.verdict > out->verdict) *out = one;
    if (one.verdict == VERDICT_SKIPPED) return;
  }
}

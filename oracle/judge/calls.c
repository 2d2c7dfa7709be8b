/* The ways in which the judge calls a kernel. */
#include "oracle/judge/steps.h"

#include "oracle/model/ordered_values.h"

conditions oracle_conditions(const judge *j, int pass) {
  conditions under = conditions_for(pass);
  for (int i = 0; i < MAX_TENSORS; i++) under.gaps[i] = (pass + 1) % PASS_COUNT;
  under.on_plain_layouts = true;
  under.at_end &= !j->forms.page_aligned;
  under.excused = j->is_bold || j->departs_from_example;
  return under;
}

/* A number may equal its filler by chance, so it is unwritten only if it does so with two. */
void find_unwritten(judge *j, lf_kernel kernel, const test_case *c, conditions under,
                    const value_set *results, outcome *out) {
  const signature *sig = &j->target->sig;
  const int first = under.outputs;
  under.outputs = (first + 1) % PASS_COUNT;
  bool ran_again = false;
  for (int i = 0; next_operand(sig->outputs & ~sig->inputs, &i); i++) {
    if (is_returned(sig, i)) continue;
    const case_tensor *t = &c->tensors[i];
    const int64_t numbers = tensor_numbers(t);
    const pattern *filler = output_filler(t->type, first),
                  *other = output_filler(t->type, under.outputs);
    for (int64_t at = 0; (at = find_filler(t->type, results->of[i], at, numbers, filler)) >= 0;
         at++) {
      outcome ignored;
      if (!ran_again) trial_run(&j->trials, kernel, c, &under, &j->inputs, &j->rerun, &ignored);
      ran_again = true;
      if (find_filler(t->type, j->rerun.of[i], at, at + 1, other) < 0) continue;
      at /= DTYPES[t->type].parts;
      outcome_raise(out, VERDICT_UNWRITTEN, i, at, "%s%s was never written", sig->operands[i].name,
                    index_text(&t->layout, at).text);
      return;
    }
  }
}

void judge_call(judge *j, lf_kernel kernel, const test_case *c, conditions under,
                value_set *results, outcome *out) {
  trial_run(&j->trials, kernel, c, &under, &j->inputs, results, out);
  if (out->verdict == VERDICT_OK || out->verdict == VERDICT_UNSTABLE)
    find_unwritten(j, kernel, c, under, results, out);
  /* No library promises to take the other byte order. */
  if (out->verdict == VERDICT_REFUSED &&
      (j->target->may_refuse || case_traits(&j->target->sig, c) & TRAIT_SWAPPED))
    out->verdict = VERDICT_SKIPPED;
}

bool judge_try(judge *j, lf_kernel kernel, const test_case *c, conditions under,
               const value_set *inputs, value_set *results) {
  if (j->stopped) return false;
  outcome seen;
  under.excused = true;
  /* An experiment knows nothing of the order that a clause asks of its values. */
  const signature *sig = &j->target->sig;
  if (sig->ordered && inputs != &j->inputs) {
    inputs = copy_values(c, sig->inputs, &j->ordered, inputs);
    for (int i = 0; next_operand(sig->ordered, &i); i++) order_values(sig, c, i, j->ordered.of[i]);
  }
  trial_run(&j->trials, kernel, c, &under, inputs, results, &seen);
  j->stopped = seen.cut_short || seen.excused;
  return gave_results(&seen);
}

#include "oracle/judge/recheck/gaps.h"

/* Whether the variant gives `usual` under the first conditions and never under the second. */
static bool follows_conditions(const inquiry *q, const test_case *c, const value_set *usual,
                               const conditions *first, const conditions *second) {
  judge *j = q->judge;
  const signature *sig = signature_in(q);
  for (int round = 0; round < q->rounds; round++) {
    outcome seen;
    trial_run(&j->bench, q->variant, c, second, &j->inputs, &j->again, &seen);
    j->stopped |= seen.cut_short;
    if (j->stopped) return true; /* other gaps make it crash */
    if (gave_results(&seen) && same_outputs(sig, c, usual, &j->again)) return false;
    trial_run(&j->bench, q->variant, c, first, &j->inputs, &j->again, &seen);
    j->stopped |= seen.cut_short;
    if (!gave_results(&seen) || !same_outputs(sig, c, usual, &j->again)) return false;
  }
  return true;
}

static bool reads_gaps(const inquiry *q, const test_case *c, const value_set *usual,
                       conditions under, outcome *out) {
  const signature *sig = signature_in(q);
  for (int shift = 1; shift < PASS_COUNT && !q->judge->stopped; shift++) {
    conditions other = under;
    other.own_fills = 0;
    for (int i = 0; i < MAX_TENSORS; i++) other.gaps[i] = (under.gaps[i] + shift) % PASS_COUNT;
    if (!follows_conditions(q, c, usual, &under, &other)) continue;
    /* Put the gaps back, one operand after another, until the result is back too. */
    int index = 0;
    for (; index < sig->operand_count - 1 && !q->judge->stopped; index++) {
      other.gaps[index] = under.gaps[index];
      other.own_fills |= 1U << index;
      if (!follows_conditions(q, c, usual, &under, &other)) break;
    }
    outcome_raise(out, VERDICT_STRAY_READ, index, UNKNOWN_POSITION,
                  "the result changes with what lies around the elements of %s",
                  sig->operands[index].name);
    return true;
  }
  return false;
}

bool result_follows_gaps(const inquiry *q, outcome *out) {
  judge *j = q->judge;
  if (reads_gaps(q, &j->laid_out, &j->actual, conditions_for(q->pass), out)) return true;
  if (j->target->reference ||
      !reads_gaps(q, &j->copy, &j->expected, oracle_conditions(j, q->pass), out))
    return false;
  out->on_copy = true;
  return true;
}

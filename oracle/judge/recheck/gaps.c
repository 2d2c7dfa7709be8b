/* Finds a read outside the elements by what it does to the result, with no sanitizer to help. The
 * kernel runs again with other fillers in the gaps. If the result changes every time, and comes
 * back every time with the first fillers, the kernel reads the gaps. */
#include "oracle/judge/recheck/experiments.h"

/* Whether the variant gives `usual` under the first conditions and never under the second. */
static bool follows_conditions(const recheck *check, const test_case *c, const value_set *usual,
                               const conditions *first, const conditions *second) {
  judge *j = check->judge;
  const operand_set outputs = check->sig->outputs;
  for (int round = 0; round < check->rounds; round++) {
    outcome seen;
    trial_run(&j->trials, j->kernel, c, second, &j->inputs, &j->rerun, &seen);
    j->stopped |= seen.cut_short;
    if (j->stopped) return true; /* other gaps make it crash */
    if (gave_results(&seen) && !differing_values(c, outputs, usual, &j->rerun)) return false;
    trial_run(&j->trials, j->kernel, c, first, &j->inputs, &j->rerun, &seen);
    j->stopped |= seen.cut_short;
    if (!gave_results(&seen) || differing_values(c, outputs, usual, &j->rerun)) return false;
  }
  return true;
}

static bool reads_gaps(const recheck *check, const test_case *c, const value_set *usual,
                       conditions under, outcome *out) {
  for (int shift = 1; shift < PASS_COUNT && !check->judge->stopped; shift++) {
    conditions other = under;
    other.own_fills = 0;
    for (int i = 0; i < MAX_TENSORS; i++) other.gaps[i] = (under.gaps[i] + shift) % PASS_COUNT;
    if (!follows_conditions(check, c, usual, &under, &other)) continue;
    /* Put the gaps back, one operand after another, until the result is back too. */
    int index = 0;
    for (; index < check->sig->operand_count - 1 && !check->judge->stopped; index++) {
      other.gaps[index] = under.gaps[index];
      other.own_fills |= operand_bit(index);
      if (!follows_conditions(check, c, usual, &under, &other)) break;
    }
    outcome_raise(out, VERDICT_STRAY_READ, index, UNKNOWN_POSITION,
                  "the result changes with what lies around the elements of %s",
                  check->sig->operands[index].name);
    return true;
  }
  return false;
}

bool result_follows_gaps(const recheck *check, outcome *out) {
  judge *j = check->judge;
  if (reads_gaps(check, &j->laid_out, &j->actual, conditions_for(check->pass), out)) return true;
  if (j->target->reference ||
      !reads_gaps(check, &j->copy, &j->expected, oracle_conditions(j, check->pass), out))
    return false;
  out->on_copy = true;
  return true;
}

/* Tells a result that rests on a few inputs, as in a copy, from one that rests on many, as in a
 * long sum. Each round changes one input in eight. A result of one input stays as it is in 7 rounds
 * of 8, one of 8 inputs in a third of them, and one of 32 in about one of 70. */
#include "oracle/judge/recheck/experiments.h"

#include <math.h>

enum { ROUNDS = 20, UNMOVED_ROUNDS = 3, ONE_IN = 8 };

/* If every result has moved in so many rounds, they all rest on many. */
enum { FIRST_ROUNDS = 5 };

/* A value far from the old one, since a long sum in few bits does not notice a small change. It
 * keeps to a declared range that leaves room for that, and else to where most functions are
 * defined. */
static double far_from(double value, real_range limits, bool declared, bool negative) {
  const double size = fmax(fabs(limits.low), fabs(limits.high));
  if (declared && limits.high - limits.low >= fmax(size, 1) / 2)
    return limits.high - value > value - limits.low ? limits.high - size / 64
                                                    : limits.low + size / 64;
  return value <= 0.5 ? 0.875 : negative ? -0.875 : 0.125;
}

static void change_some(const recheck *check, int index, uint64_t key, bool zeros_count,
                        void *values) {
  const case_tensor *t = &check->tensors[index];
  const real_range limits = limits_for(check, index);
  const bool declared = check->sig->operands[index].values.low != NONE;
  const bool negative = input_extremes(check, index).low < 0;
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    if (hash_add(key, (uint64_t)i) % ONE_IN) continue;
    const double value = load_real(t->type, values, i);
    if (value == 0 && !zeros_count) continue;
    const double far_integer = fmax(limits.low, fmin(value == 1 ? 64 : 1, limits.high));
    store_real(t->type, values, i,
               dtype_is_exact(t->type) ? far_integer : far_from(value, limits, declared, negative));
  }
}

bool rests_on_few_terms(const difference *diff) { return diff->unmoved_rounds >= UNMOVED_ROUNDS; }

bool find_few_terms(recheck *check, bool zeros_count) {
  judge *j = check->judge;
  EACH_DIFFERENCE(diff, check) diff->unmoved_rounds = 0;
  bool ever_unmoved = false;
  for (int round = 0, undecided = 1; undecided && round < (ever_unmoved ? ROUNDS : FIRST_ROUNDS);
       round++) {
    copy_inputs(check, &j->nudged);
    for (int i = 0; next_operand(check->quantities, &i); i++)
      change_some(check, i, hash_add(hash_add(j->laid_out.seed, (uint64_t)round), (uint64_t)i),
                  zeros_count, j->nudged.of[i]);
    /* On the plain path the repeats of a broadcast are separate inputs, as they are separate terms.
     * Both paths must be unmoved, since a sum that has stalled ignores the rest of its terms. */
    if (!run_plain(check, &j->nudged)) continue;
    bool any_unmoved = false;
    EACH_DIFFERENCE(diff, check) any_unmoved |= plain_movement(check, diff) == 0;
    if (!any_unmoved) continue;
    ever_unmoved = true;
    trial_merge_shared(&j->trials, &j->laid_out, &j->nudged);
    if (!run_laid_out(check, &j->nudged)) continue;
    undecided = 0;
    EACH_DIFFERENCE(diff, check) {
      if (plain_movement(check, diff) == 0 &&
          real_distance(laid_out_number(check, diff->at), diff->actual) == 0)
        diff->unmoved_rounds++;
      undecided += !rests_on_few_terms(diff);
    }
  }
  bool found = false;
  EACH_DIFFERENCE(diff, check) found |= rests_on_few_terms(diff);
  return found;
}

double most_repeats(const recheck *check) {
  double most = 1;
  for (int index = 0; next_operand(check->sig->inputs & ~check->quantities, &index); index++) {
    const layout *l = &check->tensors[index].layout;
    if (l->item == 1 || dtype_is_opaque(check->tensors[index].type) || !layout_count(l))
      continue; /* one byte holds a mask or a weight, and seldom an index */
    const real_range used = input_extremes(check, index);
    most = fmax(most, (double)layout_count(l) / (used.high - used.low + 1));
  }
  return most;
}

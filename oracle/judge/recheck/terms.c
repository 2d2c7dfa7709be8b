/* Tells a result that rests on a few inputs, as in a copy, from one that rests on many, as in a
 * long sum. Each round changes one input in eight. A result of one input stays as it is in 7 rounds
 * of 8, one of 8 inputs in a third of them, and one of 32 in about one of 70. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/judge/recheck/nudge.h"

#include <math.h>

enum { ROUNDS = 20, STILL_ROUNDS = 3, ONE_IN = 8 };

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

static bool has_negative(const case_tensor *t, const void *values) {
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
    if (load_real(t->type, values, i) < 0) return true;
  return false;
}

static void change_some(const inquiry *q, int index, uint64_t key, bool zeros_count, void *values) {
  const case_tensor *t = tensor_in(q, index);
  const real_range limits = limits_for(q, index);
  const bool declared = signature_in(q)->operands[index].values.low != NONE;
  const bool negative = has_negative(t, values);
  for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++) {
    if (hash_add(key, (uint64_t)i) % ONE_IN) continue;
    const double value = load_real(t->type, values, i);
    if (value == 0 && !zeros_count) continue;
    if (dtype_is_exact(t->type))
      store_integer(t->type, values, i,
                    (int64_t)fmax(limits.low,
                                  fmin(fabs(value) > 1 ? 1 : 1 + (value == 1) * 63, limits.high)));
    else
      store_real(t->type, values, i, far_from(value, limits, declared, negative));
  }
}

static bool is_same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

void find_few_terms(inquiry *q, bool zeros_count) {
  judge *j = q->judge;
  EACH_SUSPECT(s, q) s->second_measure = 0;
  bool ever_still = false;
  for (int round = 0, undecided = 1; undecided && round < (ever_still ? ROUNDS : FIRST_ROUNDS);
       round++) {
    copy_inputs(q, q->inputs, &j->nudged);
    for (int i = 0; i < signature_in(q)->operand_count; i++)
      if (is_quantity(q, i))
        change_some(q, i, hash_add(hash_add(j->laid_out.seed, (uint64_t)round), (uint64_t)i),
                    zeros_count, j->nudged.of[i]);
    /* On the plain path the repeats of a broadcast are separate inputs, as they are separate terms.
     * The other path must stay too, since one that has stalled ignores the rest of its terms. */
    if (!run_plain(q, &j->nudged)) continue;
    bool any_still = false;
    EACH_SUSPECT(s, q) any_still |= is_same(plain_number(q, s->at), s->expected);
    if (!any_still) continue;
    ever_still = true;
    trial_merge_shared(&j->bench, &j->laid_out, &j->nudged);
    if (!run_laid_out(q, &j->nudged)) continue;
    undecided = 0;
    EACH_SUSPECT(s, q) {
      s->second_measure += is_same(plain_number(q, s->at), s->expected) &&
                           is_same(laid_out_number(q, s->at), s->actual);
      undecided += s->second_measure < STILL_ROUNDS;
    }
  }
  EACH_SUSPECT(s, q) s->measure = s->second_measure >= STILL_ROUNDS;
}

double most_repeats(const inquiry *q) {
  double most = 1;
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    const case_tensor *t = tensor_in(q, index);
    /* One byte holds a mask or a weight, and seldom an index. */
    if (!is_read(&signature_in(q)->operands[index]) || is_quantity(q, index) || t->layout.item == 1)
      continue;
    const int64_t count = layout_count(&t->layout);
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
      low = fmin(low, load_real(t->type, q->inputs->of[index], i));
      high = fmax(high, load_real(t->type, q->inputs->of[index], i));
    }
    if (count) most = fmax(most, (double)count / (high - low + 1));
  }
  return most;
}

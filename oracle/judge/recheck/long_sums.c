/* A sum of n terms can be off by n roundings, and in 16 bits that is all of it. Such a difference
 * proves nothing either way, so the same layout is tried with inputs that are zero but for a few.
 * Then every order gives the same sum, and a term that is dropped or misread stands out. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/model/spikes.h"

#include <math.h>
#include <string.h>

/* Up to so many terms, a few roundings and the nudges cover every order. */
enum { FEW_TERMS = 8 };

/* On sparse inputs, a difference is a fault from this many roundings on: the first if the result is
 * a plain sum of products, and else the second. */
enum { CLEAR_IF_LINEAR = 10, CLEAR_ROUNDINGS = 32 };

static double size_of(const difference *diff) { return fmax(diff->size, fabs(diff->actual)); }

/* `moved` is about one rounding of the terms, which may be far larger than their sum. */
static double term_size(const recheck *check, const difference *diff) {
  return dtype_is_exact(check->type) ? 0 : size_of(diff) + diff->moved / check->roundoff;
}

/* Marks as dropped the differences that the order of terms could make. */
static void mark_within_reach(recheck *check) {
  const double reach = most_terms(check) * coarsest_roundoff(check);
  EACH_DIFFERENCE(diff, check) diff->dropped = diff->apart <= reach * term_size(check, diff);
  /* A result that is cut off or rounded after the sum moves only under nudges as wide as that. */
  const double wide = fmin(reach, 0x1p-4);
  for (int round = 0; round < check->rounds; round++) {
    const nudge how = {round % 2 ? -wide : wide, (uint64_t)round / 2, .alike = round % 4 >= 2};
    if (!check->has_floating_input || !run_plain(check, nudge_inputs(check, how))) continue;
    bool all_within = true;
    EACH_DIFFERENCE(diff, check) {
      const double moved = plain_movement(check, diff);
      diff->dropped |= isfinite(moved) && diff->apart <= 2 * moved;
      all_within &= diff->dropped;
    }
    if (all_within) break;
  }
  EACH_DIFFERENCE(diff, check) diff->dropped &= isfinite(diff->apart) != 0;
}

/* Takes the differences that are marked as dropped out of `check`, and returns them unmarked. */
static recheck split_off(recheck *check) {
  recheck rest = *check;
  differences_remain(check);
  rest.differences += check->count;
  rest.count -= check->count;
  EACH_DIFFERENCE(diff, &rest) diff->dropped = false;
  return rest;
}

recheck set_aside_long_sums(recheck *check) {
  if (most_terms(check) <= FEW_TERMS || (dtype_is_exact(check->type) && !check->has_floating_input))
    return split_off(check);
  mark_within_reach(check);
  recheck within_reach = split_off(check);
  /* Nothing can tell how many of an opaque input's terms a result rests on. */
  if (!within_reach.count || most_repeats(check) > FEW_TERMS || has_only_opaque_terms(check))
    return within_reach;
  find_few_terms(&within_reach, true);
  EACH_DIFFERENCE(diff, &within_reach) diff->dropped = !rests_on_few_terms(diff);
  const recheck long_sums = split_off(&within_reach);
  check->count += within_reach.count;
  return long_sums;
}

bool drop_noisy_sums(recheck *check) {
  const double terms = most_terms(check), reach = terms * coarsest_roundoff(check);
  if (terms <= FEW_TERMS || dtype_is_exact(check->type)) return true;
  EACH_DIFFERENCE(diff, check) {
    if (!(diff->apart <= reach * term_size(check, diff)) || isinf(diff->apart)) return true;
    diff->noise = 0;
  }
  int64_t noisy = 0;
  for (int round = 0; round < check->rounds && noisy < check->count && (noisy || round < 4);
       round++) {
    const nudge least = {2 * check->roundoff, ~(uint64_t)round, .alike = true};
    if (!run_both(check, nudge_inputs(check, least))) return true;
    noisy = 0;
    EACH_DIFFERENCE(diff, check) {
      /* Rounding the two results is noise too, but no more than was allowed for already. */
      diff->noise =
          fmax(diff->noise, noise_shown(check, diff) - 2 * check->roundoff * size_of(diff));
      noisy += diff->dropped = diff->apart <= allowed_for(check, diff) + NOISE_MARGIN * diff->noise;
    }
  }
  recheck sums = split_off(check);
  if (sums.count) find_few_terms(&sums, true);
  check->count += sums.count;
  EACH_DIFFERENCE(diff, &sums)
    if (!rests_on_few_terms(diff)) drop_as_rounding(check, diff);
  return differences_remain(check);
}

/* The "spikes" are the few numbers of a sparse input that are not zero. */
typedef enum {
  SPIKES_IN_PLACE, /* the case's own, if it is sparse already */
  SPIKES_OWN,      /* at new places, with the values that the case has there */
  SPIKES_DRAWN,    /* at new places, with new values */
  SPIKES_TALL      /* so large that a softmax ignores the zeros */
} spike_kind;

typedef struct {
  spike_kind kind;
  operand_set operands; /* those that are sparse. If all were, their products would be 0. */
  uint64_t key;
} sparse_draw;

static bool is_mostly_zero(const case_tensor *t, const void *values) {
  int64_t zeros = 0;
  for (int64_t i = 0; i < tensor_numbers(t); i++) zeros += load_real(t->type, values, i) == 0;
  return 2 * zeros > tensor_numbers(t);
}

static sparse_draw plan_draw(const recheck *check, int round) {
  static const spike_kind kinds[] = {SPIKES_OWN, SPIKES_DRAWN, SPIKES_OWN, SPIKES_TALL};
  sparse_draw draw = {round ? kinds[round % 4] : SPIKES_IN_PLACE, 0,
                      hash_add(check->laid_out->seed, (uint64_t)round)};
  rng r = {draw.key};
  for (int i = 0; next_operand(check->quantities, &i); i++)
    if (round ? !rng_one_in(&r, 3) : is_mostly_zero(&check->tensors[i], check->inputs->of[i]))
      draw.operands |= operand_bit(i);
  if (round && !draw.operands) draw.operands = check->quantities;
  return draw;
}

/* A small spike is replaced with one of ordinary size, as 1 - cos(x) and the like cancel on it. */
static double spike_value(const sparse_draw *draw, double own, uint64_t bits) {
  const double ordinary = 1 + ldexp((double)(bits >> 11), -53);
  if (draw->kind == SPIKES_TALL) return 32 * ordinary;
  if (draw->kind != SPIKES_DRAWN && fabs(own) >= 0.5 && isfinite(own)) return own;
  return own < 0 ? -ordinary : ordinary;
}

/* Without `spikes`, gives just the zeros. */
static value_set *draw_sparse(const recheck *check, const sparse_draw *draw, bool spikes,
                              value_set *out) {
  copy_inputs(check, out);
  for (int index = 0; next_operand(draw->operands, &index); index++) {
    const case_tensor *t = &check->tensors[index];
    const uint64_t key = hash_add(draw->key, (uint64_t)index);
    const spike_pattern places = spike_pattern_of(t, key);
    memset(out->of[index], 0, (size_t)tensor_bytes(t));
    for (int64_t i = 0, numbers = tensor_numbers(t); spikes && i < numbers; i++) {
      const double own = load_real(t->type, check->inputs->of[index], i);
      if (draw->kind == SPIKES_IN_PLACE ? own == 0 : !is_spike(&places, i)) continue;
      if (dtype_is_exact(t->type))
        store_integer(t->type, out->of[index], i, load_exact(t->type, check->inputs->of[index], i));
      else
        store_real(t->type, out->of[index], i, spike_value(draw, own, hash_add(key, (uint64_t)i)));
    }
  }
  return out;
}

/* Drops the differences that are too slight to be a fault, or are noise. There can be noise even
 * here: beside a tall spike, the zeros of a variance are a long sum again. */
static bool differs_clearly(recheck *inner) {
  enum { NUDGES = 6 };
  const double roundoff = coarsest_roundoff(inner) * fmax(CLEAR_IF_LINEAR, 2 * most_repeats(inner));
  /* A constant that should be 0, as among cosines, is off by roundings of the others. */
  const double largest = largest_plain_number(inner);
  const double floor =
      FEW_ROUNDINGS * fmin(inner->roundoff, DTYPES[DTYPE_F32].roundoff) * fmax(2 * largest, 1);
  EACH_DIFFERENCE(diff, inner)
    diff->dropped = !isfinite(diff->apart) || diff->apart <= floor ||
                    (diff->apart <= roundoff * size_of(diff) && diff->apart < size_of(diff));
  for (int round = 0; round < NUDGES && differences_remain(inner); round++) {
    measure_movement(inner, round);
    const double scale = inner->roundoff > 0 ? coarsest_roundoff(inner) / inner->roundoff : 1;
    EACH_DIFFERENCE(diff, inner) diff->dropped = diff->apart <= 4 * scale * diff->moved;
  }
  if (!differences_remain(inner) || (!dtype_is_exact(inner->type) && !keep_steady(inner)))
    return false;
  /* So many zeros make ties that the case's own values do not have. */
  return drop_tied_indices(inner) && drop_other_ties(inner);
}

/* Whether some difference is in truth a sum of few terms: either the zeros do not matter to it, or
 * they add up to nothing and few of the other inputs matter. */
static bool some_sum_is_exact(const recheck *check, recheck *inner, const sparse_draw *draw) {
  if (find_few_terms(inner, true)) return true;
  if (!run_both(check, draw_sparse(check, draw, false, &check->judge->nudged))) return false;
  EACH_DIFFERENCE(diff, inner)
    diff->dropped = plain_number(check, diff->at) != 0 || laid_out_number(check, diff->at) != 0;
  return differences_remain(inner) && find_few_terms(inner, false);
}

/* Whether the result is a sum of products, to which zero inputs add exactly nothing. Such a sum
 * doubles and changes sign with one of its factors, and a variance or a norm does not. */
static bool is_linear(const recheck *inner, const sparse_draw *draw, const difference *diff) {
  value_set *scaled = copy_inputs(inner, &inner->judge->nudged);
  for (int index = 0; next_operand(draw->operands, &index); index++) {
    const case_tensor *t = &inner->tensors[index];
    if (dtype_is_exact(t->type)) continue;
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
      store_real(t->type, scaled->of[index], i, -2 * load_real(t->type, scaled->of[index], i));
  }
  return run_plain(inner, scaled) && plain_number(inner, diff->at) == -2 * diff->expected;
}

/* In a variance each zero adds the square of the mean. Those terms are a small part of the sum, but
 * they are equal, and so all round the same way. */
static bool exceeds_drift_of_zeros(recheck *inner, const sparse_draw *draw) {
  const double roundoff = coarsest_roundoff(inner);
  const double drift = fmax(CLEAR_ROUNDINGS * roundoff, fmin(most_terms(inner) * roundoff, 0.125));
  EACH_DIFFERENCE(diff, inner) diff->dropped = diff->apart <= drift * size_of(diff);
  const recheck slight = split_off(inner);
  if (!inner->count && is_linear(inner, draw, slight.differences)) inner->count = 1;
  return inner->count > 0;
}

static bool has_finite_result(const recheck *check) {
  EACH_DIFFERENCE(diff, check)
    if (isfinite(plain_number(check, diff->at))) return true;
  return false;
}

bool settle_long_sums(recheck *check) {
  enum { MOST_INCONCLUSIVE = 4 };
  int agreed = 0, inconclusive = 0;
  for (int round = 0; round <= check->rounds && inconclusive < MOST_INCONCLUSIVE; round++) {
    const sparse_draw draw = plan_draw(check, round);
    if (!draw.operands) continue;
    value_set *sparse = draw_sparse(check, &draw, true, &check->judge->other_inputs);
    recheck inner;
    if (!recheck_on(check, sparse, &inner) || !has_finite_result(check)) continue;
    if (!differs_clearly(&inner) || !exceeds_drift_of_zeros(&inner, &draw))
      agreed++;
    else if (some_sum_is_exact(check, &inner, &draw))
      return true;
    else
      inconclusive++;
  }
  EACH_DIFFERENCE(diff, check) {
    diff->dropped = true;
    if (agreed > 2 * inconclusive) continue;
    /* So slight a difference passes as rounding even where nothing could settle it. */
    if (diff->apart > sqrt(coarsest_roundoff(check)) * term_size(check, diff) ||
        dtype_is_exact(check->type))
      give_up_on(check, diff,
                 "a long sum depends on its order, and no sparse inputs made it exact");
  }
  return differences_remain(check);
}

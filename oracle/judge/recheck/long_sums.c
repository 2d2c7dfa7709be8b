/* A sum of n terms can be off by n roundings, and in 16 bits that is all of it. Such a difference
 * proves nothing either way, so the same layout is tried with inputs that are zero but for a few.
 * Then every order gives the same sum, and a term that is dropped or misread stands out. */
#include "oracle/judge/recheck/experiments.h"

#include "oracle/judge/recheck/nudge.h"
#include "oracle/model/spikes.h"

#include <math.h>
#include <string.h>

/* Up to so many terms, a few roundings and the nudges cover every order. */
enum { FEW_TERMS = 8 };

/* On sparse inputs a difference must be of so many roundings to convict: the first if the result is
 * a plain sum of products, and else the second. */
enum { CLEAR_IF_LINEAR = 10, CLEAR_ROUNDINGS = 32 };

static double size_of(const suspect *s) { return fmax(s->size, fabs(s->actual)); }

/* `moved` is about one rounding of the terms, which may be far larger than their sum. */
static double term_size(const inquiry *q, const suspect *s) {
  return dtype_is_exact(q->type) ? 0 : size_of(s) + s->moved / q->roundoff;
}

/* Sets each suspect's `measure` to the largest difference that the order of terms can make. */
static void measure_reach(inquiry *q) {
  const double terms = most_terms(q), roundoff = coarsest_roundoff(q);
  EACH_SUSPECT(s, q) s->measure = terms * roundoff * term_size(q, s);
  /* A result that is cut off or rounded after the sum moves only under nudges as wide as that. */
  const double wide = fmin(terms * roundoff, 0x1p-4);
  for (int round = 0; round < q->rounds; round++) {
    const nudge how = {round % 2 ? -wide : wide, (uint64_t)round / 2, .alike = round % 4 >= 2};
    if (!has_floating_input(q) || !run_plain(q, nudge_inputs(q, how))) continue;
    bool all_within = true;
    EACH_SUSPECT(s, q) {
      const double moved = plain_movement(q, s);
      if (isfinite(moved)) s->measure = fmax(s->measure, 2 * moved);
      all_within &= s->apart <= s->measure;
    }
    if (all_within) break;
  }
}

/* Takes the marked suspects out of `q`, and returns them. */
static inquiry split_off(inquiry *q) {
  inquiry rest = *q;
  suspects_remain(q);
  rest.suspects += q->count;
  rest.count -= q->count;
  EACH_SUSPECT(s, &rest) s->cleared = false;
  return rest;
}

inquiry set_aside_long_sums(inquiry *q) {
  if (most_terms(q) <= FEW_TERMS || (dtype_is_exact(q->type) && !has_floating_input(q)))
    return split_off(q);
  measure_reach(q);
  EACH_SUSPECT(s, q) s->cleared = isfinite(s->apart) && s->apart <= s->measure;
  inquiry within_reach = split_off(q);
  if (!within_reach.count || most_repeats(q) > FEW_TERMS) return within_reach;
  find_few_terms(&within_reach, true);
  EACH_SUSPECT(s, &within_reach) s->cleared = s->measure == 0;
  const inquiry long_sums = split_off(&within_reach);
  q->count += within_reach.count;
  return long_sums;
}

bool clear_noisy_sums(inquiry *q) {
  const double terms = most_terms(q), reach = terms * coarsest_roundoff(q);
  if (terms <= FEW_TERMS || dtype_is_exact(q->type)) return true;
  EACH_SUSPECT(s, q) {
    if (!(s->apart <= reach * term_size(q, s)) || isinf(s->apart)) return true;
    s->measure = 0;
  }
  int64_t noisy = 0;
  for (int round = 0; round < q->rounds && noisy < q->count && (noisy || round < 4); round++) {
    if (!run_both(q, nudge_inputs(q, (nudge){2 * q->roundoff, ~(uint64_t)round, .alike = true})))
      return true;
    noisy = 0;
    EACH_SUSPECT(s, q) {
      /* Rounding the two results is noise too, but no more than was allowed for already. */
      s->measure = fmax(s->measure, noise_shown(q, s) - 2 * q->roundoff * size_of(s));
      noisy += s->cleared = s->apart <= allowed_for(q, s) + NOISE_MARGIN * s->measure;
    }
  }
  inquiry sums = split_off(q);
  if (sums.count) find_few_terms(&sums, true);
  q->count += sums.count;
  EACH_SUSPECT(s, &sums) {
    if (s->measure == 0) clear_suspect(q, s);
  }
  return suspects_remain(q);
}

typedef enum {
  SPIKES_IN_PLACE, /* the case's own, if it is sparse already */
  SPIKES_OWN,      /* at new places, with the values that the case has there */
  SPIKES_DRAWN,
  SPIKES_TALL /* so tall that a softmax ignores the zeros */
} spike_kind;

typedef struct {
  spike_kind kind;
  uint32_t operands; /* a bit for each that is sparse. Were all, their products would be 0. */
  uint64_t key;
} sparse_draw;

static bool is_mostly_zero(const case_tensor *t, const void *values) {
  int64_t zeros = 0;
  for (int64_t i = 0; i < tensor_numbers(t); i++) zeros += load_real(t->type, values, i) == 0;
  return 2 * zeros > tensor_numbers(t);
}

static sparse_draw plan_draw(const inquiry *q, int round) {
  static const spike_kind kinds[] = {SPIKES_OWN, SPIKES_DRAWN, SPIKES_OWN, SPIKES_TALL};
  sparse_draw draw = {round ? kinds[round % 4] : SPIKES_IN_PLACE, 0,
                      hash_add(q->judge->laid_out.seed, (uint64_t)round)};
  rng r = {draw.key};
  uint32_t all = 0;
  for (int i = 0; i < signature_in(q)->operand_count; i++) {
    if (!is_quantity(q, i)) continue;
    all |= 1U << i;
    if (round ? !rng_one_in(&r, 3) : is_mostly_zero(tensor_in(q, i), q->inputs->of[i]))
      draw.operands |= 1U << i;
  }
  if (round && !draw.operands) draw.operands = all;
  return draw;
}

/* A small spike gives way to one of ordinary size, as 1 - cos(x) and the like cancel on it. */
static double spike_value(const sparse_draw *draw, double own, uint64_t bits) {
  const double ordinary = 1 + ldexp((double)(bits >> 11), -53);
  if (draw->kind == SPIKES_TALL) return 32 * ordinary;
  if (draw->kind != SPIKES_DRAWN && fabs(own) >= 0.5 && isfinite(own)) return own;
  return own < 0 ? -ordinary : ordinary;
}

/* Without `spikes`, gives just the zeros. */
static value_set *draw_sparse(const inquiry *q, const sparse_draw *draw, bool spikes,
                              value_set *out) {
  copy_inputs(q, q->inputs, out);
  for (int index = 0; index < signature_in(q)->operand_count; index++) {
    if (!(draw->operands >> index & 1)) continue;
    const case_tensor *t = tensor_in(q, index);
    const uint64_t key = hash_add(draw->key, (uint64_t)index);
    const spike_pattern places = spike_pattern_of(t, key);
    memset(out->of[index], 0, (size_t)tensor_bytes(t));
    for (int64_t i = 0, numbers = tensor_numbers(t); spikes && i < numbers; i++) {
      const double own = load_real(t->type, q->inputs->of[index], i);
      if (draw->kind == SPIKES_IN_PLACE ? own == 0 : !is_spike(&places, i)) continue;
      if (dtype_is_exact(t->type))
        memcpy((char *)out->of[index] + i * t->layout.item,
               (const char *)q->inputs->of[index] + i * t->layout.item, (size_t)t->layout.item);
      else
        store_real(t->type, out->of[index], i, spike_value(draw, own, hash_add(key, (uint64_t)i)));
    }
  }
  return out;
}

/* Drops the suspects that are too slight to convict on, or are noise: around a tall spike, the
 * zeros of a variance are long sums again. */
static bool differs_clearly(inquiry *inner) {
  enum { NUDGES = 6 };
  const double roundoff = coarsest_roundoff(inner) * fmax(CLEAR_IF_LINEAR, 2 * most_repeats(inner));
  /* A constant that should be 0, as among a transform's cosines, is off by roundings of the others.
   */
  const double largest =
      largest_size(tensor_in(inner, inner->operand), inner->judge->again.of[inner->operand]);
  const double floor =
      FEW_ROUNDINGS * fmin(inner->roundoff, DTYPES[DTYPE_F32].roundoff) * fmax(2 * largest, 1);
  EACH_SUSPECT(s, inner) {
    s->cleared = !isfinite(s->apart) || s->apart <= floor ||
                 (s->apart <= roundoff * size_of(s) && s->apart < size_of(s));
  }
  for (int round = 0; round < NUDGES && suspects_remain(inner); round++) {
    measure_movement(inner, round);
    const double scale = inner->roundoff > 0 ? coarsest_roundoff(inner) / inner->roundoff : 1;
    EACH_SUSPECT(s, inner) s->cleared = s->apart <= 4 * scale * s->moved;
  }
  if (!suspects_remain(inner) || (!dtype_is_exact(inner->type) && !keep_steady(inner)))
    return false;
  /* So many zeros make ties that the case's own values do not have. */
  return clear_tied_indices(inner) && clear_other_ties(inner);
}

/* Whether some suspect is in truth a sum of few terms: either the zeros do not matter to it, or
 * they add up to nothing and few of the other inputs matter. */
static bool some_sum_is_exact(const inquiry *q, inquiry *inner, const sparse_draw *draw) {
  find_few_terms(inner, true);
  EACH_SUSPECT(s, inner) {
    if (s->measure > 0) return true;
  }
  if (!run_both(q, draw_sparse(q, draw, false, &q->judge->nudged))) return false;
  EACH_SUSPECT(s, inner) s->cleared = plain_number(q, s->at) != 0 || laid_out_number(q, s->at) != 0;
  if (!suspects_remain(inner)) return false;
  find_few_terms(inner, false);
  EACH_SUSPECT(s, inner) {
    if (s->measure > 0) return true;
  }
  return false;
}

/* Whether the zeros are terms of zero for certain: a sum of products doubles and changes sign with
 * one of its factors, and a variance or a norm does not. */
static bool is_linear(const inquiry *inner, const sparse_draw *draw, const suspect *s) {
  value_set *scaled = &inner->judge->nudged;
  copy_inputs(inner, inner->inputs, scaled);
  for (int index = 0; index < signature_in(inner)->operand_count; index++) {
    const case_tensor *t = tensor_in(inner, index);
    if (!(draw->operands >> index & 1) || dtype_is_exact(t->type)) continue;
    for (int64_t i = 0, numbers = tensor_numbers(t); i < numbers; i++)
      store_real(t->type, scaled->of[index], i, -2 * load_real(t->type, scaled->of[index], i));
  }
  return run_plain(inner, scaled) && plain_number(inner, s->at) == -2 * s->expected;
}

/* In a variance each zero adds the square of the mean. Those terms are a small part of the sum, but
 * they are equal, and so all round the same way. */
static bool exceeds_drift_of_zeros(inquiry *inner, const sparse_draw *draw) {
  const double roundoff = coarsest_roundoff(inner);
  const double drift = fmax(CLEAR_ROUNDINGS * roundoff, fmin(most_terms(inner) * roundoff, 0.125));
  EACH_SUSPECT(s, inner) s->cleared = s->apart <= drift * size_of(s);
  const inquiry slight = split_off(inner);
  if (!inner->count && is_linear(inner, draw, slight.suspects)) inner->count = 1;
  return inner->count > 0;
}

static bool has_finite_result(const inquiry *q) {
  EACH_SUSPECT(s, q) {
    if (isfinite(plain_number(q, s->at))) return true;
  }
  return false;
}

bool settle_long_sums(inquiry *q) {
  enum { MOST_INCONCLUSIVE = 4 };
  int agreed = 0, inconclusive = 0;
  for (int round = 0; round <= q->rounds && inconclusive < MOST_INCONCLUSIVE; round++) {
    const sparse_draw draw = plan_draw(q, round);
    if (!draw.operands) continue;
    value_set *sparse = draw_sparse(q, &draw, true, &q->judge->other_inputs);
    if (!judge_accepts_inputs(q->judge, sparse) || !run_both(q, sparse) || !has_finite_result(q))
      continue;
    inquiry inner = inquiry_within(q, sparse);
    if (!differs_clearly(&inner) || !exceeds_drift_of_zeros(&inner, &draw))
      agreed++;
    else if (some_sum_is_exact(q, &inner, &draw))
      return true;
    else
      inconclusive++;
  }
  EACH_SUSPECT(s, q) {
    s->cleared = true;
    if (agreed > 2 * inconclusive) continue;
    /* So slight a difference passes as rounding even where nothing could settle it. */
    if (s->apart > sqrt(coarsest_roundoff(q)) * term_size(q, s) || dtype_is_exact(q->type))
      give_up_on(q, s, "a long sum depends on its order, and no sparse inputs made it exact");
  }
  return suspects_remain(q);
}
